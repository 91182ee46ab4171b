local bl = require "benchlab"
local rules = require "benchlab.rules"

local time = bl.units.time

rules.cause "shader_compile" {
  about = "a thread ran a shader compiler",
  needs = { "samples" },
  -- Where driver and compiler are one module, that module counts beside a compiler proper, or else
  -- only in a long stall that is nearly all in it.
  limits = { share = 0.1, driver_share = 0.8, driver_time = 20000000 },
  hint = "Compile pipelines ahead of time, and keep the shader cache; a driver update empties it.",
  test = function(frame, limit)
    local is_compiler, has_compiler =
      rules.matcher "compilers", rules.matcher "drivers_with_compilers"
    local is_software = rules.matcher "software_drivers"
    local function unusual_in(is_listed)
      local total = 0
      for _, part in ipairs(frame.parts) do
        total = total + (is_listed(part.module) and part.unusual or 0)
      end
      return total
    end
    local in_compiler, in_driver = unusual_in(is_compiler), unusual_in(has_compiler)
    local is_beside = in_compiler >= (in_driver + unusual_in(is_software)) / 2
    local is_alone = in_driver >= math.max(limit.driver_time, limit.driver_share * frame.excess.dur)
    local function module_of(part)
      local counts = is_compiler(part.module)
        or (is_beside or is_alone) and has_compiler(part.module)
        or is_beside and is_software(part.module)
      return counts and part.module
    end
    local claim = frame:claim(limit.share, function(part)
      return module_of(part) and part.unusual
    end)
    if not claim then return end
    local module = claim:most(module_of)
    local says = is_beside and "%s spent about %s compiling shaders in %s"
      or "%s spent about %s in the driver %s, most likely compiling shaders, though a large upload looks the same"
    return {
      culprit = module,
      says = says:format(claim.who, time(claim.time), module),
      evidence = function()
        return claim:what_ran()
      end,
    }
  end,
}
