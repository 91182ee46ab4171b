-- benchlab trace presets: what each preset records.

local output = require "benchlab.system.output"
local presets = require "benchlab.trace.record.presets"
local record = require "benchlab.trace.record"
local terminal = require "benchlab.system.terminal"
local text = require "benchlab.core.text"

---@param name string
local function show(name)
  local preset, paint = presets.load(name), terminal.painter(io.stdout)
  local lines =
    { paint("bold", text.printable(name)) .. "  " .. text.printable(preset.about or "") }
  for _, platform in ipairs { "windows", "linux" } do
    local recorder = preset[platform] and record.recorder(platform)
    for i, line in ipairs(recorder and recorder.describe(preset) or {}) do
      lines[#lines + 1] = ("  %-9s%s"):format(i == 1 and recorder.title or "", text.printable(line))
    end
  end
  lines[#lines + 1] = preset.graphics and "  and presents" or nil
  output.write(table.concat(lines, "\n"), "\n")
end

---@type Command
return {
  configure = function(parser)
    parser:argument("preset", "Names or files; all by default."):args "*"
  end,

  run = function(args)
    local status = 0
    for _, name in ipairs(#args.preset > 0 and args.preset or presets.names()) do
      local ok, message = pcall(show, name)
      if message == output.CLOSED then error(message, 0) end
      if not ok then
        terminal.error(tostring(message))
        status = 2
      end
    end
    return status
  end,
}
