-- An earlier revision of a suite. It goes into a clone that borrows the repository's objects, since
-- a worktree or a stash would write to the user's repository.

local failure = require "benchlab.system.failure"
local files = require "benchlab.system.files"
local lfs = require "lfs"
local process = require "benchlab.system.process"
local scripts = require "benchlab.script"
local system = require "benchlab.core.os"
local terminal = require "benchlab.system.terminal"

local git = {}

---Inside a git hook these are set, and would point any git command at the user's repository.
local UNBOUND =
  { GIT_DIR = false, GIT_WORK_TREE = false, GIT_INDEX_FILE = false, GIT_COMMON_DIR = false }

---What a shallow clone lacks: earlier commits, and as a rule all other branches.
local FETCH_ALL = 'git fetch --unshallow origin "+refs/heads/*:refs/remotes/origin/*"'

local function check_not_interrupted()
  if system.interrupted() then failure.raise "interrupted" end
end

---@param folder string
---@param ... string
---@return string? line
---@return string? message
local function run(folder, ...)
  local out, message = process.output { cwd = folder, env = UNBOUND, "git", ... }
  check_not_interrupted()
  return out and out:gsub("\n$", ""), message and message:match "[^\n]*"
end

---@param line string
---@param folder string
local function build(line, folder)
  terminal.note("building the old revision: " .. line)
  local program = process.shell(line)
  program.cwd, program.env, program.own_group = folder, UNBOUND, true
  program.stdout, program.stderr = io.stderr, io.stderr
  local outcome = failure.check(process.run(program))
  check_not_interrupted()
  if outcome.status ~= 0 then failure.raise("--build %s", process.describe(outcome)) end
end

---@param root string
---@param revision string
---@return string? commit
local function commit_of(root, revision)
  return (
    run(root, "rev-parse", "--verify", "--quiet", "--end-of-options", revision .. "^{commit}")
  )
end

---@param root string
---@param revision string that is not there
---@param is_shallow boolean
local function raise_missing(root, revision, is_shallow)
  local missing = ("there is no revision '%s' in %s"):format(revision, root)
  if commit_of(root, "origin/" .. revision) then
    failure.raise("%s (did you mean 'origin/%s'?)", missing, revision)
  elseif is_shallow then
    local hint = "%s, which is a shallow clone: run %s, or in GitHub Actions set fetch-depth: 0"
    failure.raise(hint, missing, FETCH_ALL)
  end
  failure.raise("%s (see git log)", missing)
end

---Lists of folders in which programs look for code.
local SEARCH_PATHS = [[
  PATH LD_LIBRARY_PATH LIBRARY_PATH CPATH C_INCLUDE_PATH CPLUS_INCLUDE_PATH LUA_PATH LUA_CPATH
  LUA_PATH_5_4 LUA_CPATH_5_4 PYTHONPATH NODE_PATH PERL5LIB RUBYLIB CLASSPATH
]]

---Where a search path leads into the working tree, the old side looks in its own checkout first.
---@param root string of the working tree
---@param tree string of the checkout
---@return table<string, string> changes to the environment
local function redirected_paths(root, tree)
  local changes = {}
  for name in SEARCH_PATHS:gmatch "%S+" do
    local separator = (name:find "^LUA" or system.platform == "windows") and ";" or ":"
    changes[name] = os.getenv(name)
      and os.getenv(name):gsub("[^" .. separator .. "]+", function(entry)
        local folder, pattern = entry:match "^([^?]*)([/\\].-%?.*)$"
        folder = files.is_absolute(entry) and system.resolve(folder or entry)
        if not folder or (folder .. "/"):sub(1, #root + 1) ~= root .. "/" then return nil end
        return tree .. folder:sub(#root + 1) .. (pattern or "") .. separator .. entry
      end)
  end
  return changes
end

---@param revision string
---@param script Script the suite in the working tree
---@param scratch string an empty folder
---@param build_line string?
---@return SuiteOrigin
function git.check_out(revision, script, scratch, build_line)
  local folder, name = files.split(system.resolve(script.path) or script.path)
  local root, message = run(folder, "rev-parse", "--show-toplevel")
  if not root then
    failure.raise("--git needs %s to be in a repository: %s", script.path, message)
  end
  ---@cast root -nil
  local is_shallow = run(root, "rev-parse", "--is-shallow-repository") == "true"
  local commit = commit_of(root, revision) or raise_missing(root, revision, is_shallow)

  local tree = scratch .. "/tree"
  terminal.progress("checking out " .. revision)
  failure.check(run(scratch, "clone", "--quiet", "--shared", "--no-checkout", "--", root, tree))
  -- A shallow repository cannot share its objects, so its clone has only what its own branches lead to.
  if is_shallow then
    failure.check(run(tree, "fetch", "--quiet", "--update-shallow", root, commit))
  end
  failure.check(run(tree, "checkout", "--quiet", "--detach", commit))
  if build_line then build(build_line, tree) end

  local inside = failure.check(run(folder, "rev-parse", "--show-prefix")) .. name
  local old = scripts.at(tree .. "/" .. inside)
    or failure.raise("%s is not in revision %s; commit the suite first", inside, revision)
  -- Hooks open paths relative to the current folder, so the old side runs in the same folder of its checkout.
  local below = run(".", "rev-parse", "--show-toplevel") == root
    and run(".", "rev-parse", "--show-prefix")
  local twin = below and tree .. "/" .. below or nil
  if twin and not lfs.attributes(twin) then twin = tree end
  root = system.resolve(root) or root
  local env = redirected_paths(root, tree)
  if twin then env.PWD = twin end
  return {
    script = old,
    cwd = twin,
    env = env,
    cache = scratch .. "/native",
    working_tree = files.canonical(root),
    checkout = files.canonical(tree),
  }
end

return git
