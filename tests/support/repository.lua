-- Git repositories for the specs.

local process = require "benchlab.system.process"
local scratch = require "tests.support.scratch"

local repository = {}

function repository.git(folder, ...)
  local who = { "-c", "user.name=test", "-c", "user.email=test@example.invalid" }
  return assert(process.output { cwd = folder, "git", who[1], who[2], who[3], who[4], ... })
end

-- A folder whose files are committed, on the branch "main".
function repository.new(contents)
  local folder = scratch.folder(contents)
  repository.git(folder, "init", "--quiet", "--initial-branch=main")
  repository.git(folder, "add", ".")
  repository.git(folder, "commit", "--quiet", "--message=first")
  return folder
end

return repository
