local rules = require "benchlab.rules"

rules.clear()
rules.add "slow" {
  test = function() return { says = "it was slow", evidence = {} } end,
}
