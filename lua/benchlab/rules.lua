-- What rules files require. docs/rules.md describes it.

return (require "benchlab.trace.rules")
