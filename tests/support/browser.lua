-- Opens a page in headless Chromium, which is kept off the network.

local files = require "benchlab.system.files"
local json = require "benchlab.format.json"
local lfs = require "lfs"
local needs = require "tests.support.needs"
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

-- Declares a test that opens a page.
function browser.it(name, test)
  needs.linux_it("chromium", name, test)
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
