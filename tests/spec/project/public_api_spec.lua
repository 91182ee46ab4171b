-- Users copy the shipped scripts and edit them, so those may use only what the manual describes.

local dependencies = require "tests.support.dependencies"
local files = require "benchlab.system.files"

local PUBLIC = { benchlab = true, ["benchlab.layout"] = true, ["benchlab.rules"] = true }

-- How scripts reach the members of each public thing.
local USES = {
  "bl%.",
  "units%.",
  "layout%.",
  "rules%.",
  "out:",
  "options%.",
  "tr[.:]",
  "trace[.:]",
  "info%.",
  "explainer[.:]",
  "found[.:]",
  "frame[.:]",
  "claim[.:]",
  "part%.",
}

local function documented_names()
  local names = {}
  for _, page in ipairs(dependencies.list("docs", "%.md$")) do
    for code in files.read("docs/" .. page):gsub("```.-```", ""):gmatch "`(.-)`" do
      for name in code:gmatch "[%a_][%w_]*" do
        names[name] = true
      end
    end
  end
  return names
end

describe("a shipped script", function()
  local sources = {}
  for _, folder in ipairs { "scripts", "presets" } do
    for _, path in ipairs(dependencies.list(folder, "%.lua$")) do
      sources[folder .. "/" .. path] = files.read(folder .. "/" .. path):gsub("%-%-[^\n]*", "")
    end
  end

  it("requires only the public modules", function()
    local others = {}
    for path, source in pairs(sources) do
      for name in source:gmatch "%f[%w]require%W*([%w_.]*)" do
        others[#others + 1] = not PUBLIC[name] and path .. ": " .. name or nil
      end
    end
    assert.is_string(sources["scripts/rules.lua"])
    assert.same({}, others)
  end)

  it("uses only the functions and fields that the manual names", function()
    local documented, missing = documented_names(), {}
    for path, source in pairs(sources) do
      for _, use in ipairs(USES) do
        for whole, name in source:gmatch("%f[%w_](" .. use .. "([%a_][%w_]*))") do
          missing[whole] = not documented[name] and path or nil
        end
      end
    end
    assert.same({}, missing)
  end)
end)
