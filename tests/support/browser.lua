-- Opens a page in headless Chromium, which is kept off the network.

local files = require "benchlab.system.files"
local json = require "benchlab.format.json"
local lfs = require "lfs"
local platform = require "tests.support.platform"
local process = require "benchlab.system.process"
local scratch = require "tests.support.scratch"

local browser = {}

local HARNESS = [[<script>
addEventListener("load", () => setTimeout(() => {
  let result;
  try { result = (() => { %s })(); } catch (error) { problems.push(String(error)); }
  document.title = "RESULT" + encodeURIComponent(JSON.stringify({ result, problems })) + "END";
}, 50));
</script></body>]]

local WATCH =
  "<head><script>const problems = []; onerror = (message) => problems.push(message);</script>"

local is_there

-- Declares a test, which is skipped where there is no Chromium.
function browser.it(name, test)
  if platform.WINDOWS then return platform.linux_it("it needs a browser", name, test) end
  if is_there == nil then is_there = process.output { "chromium", "--version" } ~= nil end
  require("busted")[is_there and "it" or "pending"](
    is_there and name or name .. " (no chromium)",
    test
  )
end

-- What the body of a JavaScript function returns on the loaded page. An error on the page raises.
function browser.evaluate(path, body, width)
  local page = assert(files.read(path))
    :gsub("<head>", WATCH, 1)
    :gsub("</body>%s*</html>%s*$", function()
      return HARNESS:format(body)
    end)
  local folder = scratch.folder { ["page.html"] = page }
  local command = {
    "chromium",
    "--headless",
    "--disable-gpu",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--host-resolver-rules=MAP * ~NOTFOUND",
    "--user-data-dir=" .. folder .. "/profile",
    "--virtual-time-budget=5000",
    "--dump-dom",
    ("--window-size=%d,1400"):format(width or 1200),
    timeout_ns = 120e9,
  }
  -- Chromium will not start as root with its sandbox.
  if lfs.attributes(folder, "uid") == 0 then command[#command + 1] = "--no-sandbox" end
  command[#command + 1] = "file://" .. folder .. "/page.html"
  local encoded =
    assert(assert(process.output(command)):match "<title>RESULT(.-)END", "the page did not load")
  local answer = assert(json.decode(
    encoded:gsub("%%(%x%x)", function(hex)
      return string.char(tonumber(hex, 16))
    end),
    "the page"
  ))
  assert(#answer.problems == 0, table.concat(answer.problems, "\n"))
  return answer.result
end

return browser
