-- What report layouts require. docs/layouts.md describes it.

return (require "benchlab.trace.report.layout")
