-- What rules files require. docs/writing-rules.md describes it.

return (require "benchlab.trace.rules")
