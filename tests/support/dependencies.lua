-- Who requires or includes whom, read from the source.
--
-- A graph maps each unit to the set of those that it uses. A unit is a C file or a header by its
-- path, or a Lua module by its path without ".lua".

local fields = require "benchlab.format.fields"
local files = require "benchlab.system.files"
local lfs = require "lfs"

local dependencies = {}

-- The paths under a folder, relative to it, whose names match a pattern.
function dependencies.list(root, pattern)
  local paths = {}
  local function visit(folder)
    for name in lfs.dir(root .. "/" .. folder) do
      if lfs.attributes(root .. "/" .. folder .. name, "mode") ~= "directory" then
        paths[#paths + 1] = name:find(pattern) and folder .. name or nil
      elseif not name:find "^%." then
        visit(folder .. name .. "/")
      end
    end
  end
  visit ""
  table.sort(paths)
  return paths
end

-- Every string that names a module counts, wherever it is required. One that ends in a dot is
-- completed at run time, and stands for all the modules in its folder.
function dependencies.of_lua(root)
  local graph, prefixes = {}, {}
  for _, path in ipairs(dependencies.list(root, "%.lua$")) do
    graph[path:gsub("%.lua$", "")] = {}
  end
  for unit, used in pairs(graph) do
    local source = files.read(("%s/%s.lua"):format(root, unit))
    for name in source:gmatch '"benchlab%.([%l%d_.]+)"' do
      local path = name:gsub("%.", "/")
      if path:find "/$" then
        prefixes[#prefixes + 1] = { unit = unit, folder = path }
      elseif graph[path] or graph[path .. "/init"] then
        used[graph[path] and path or path .. "/init"] = true
      end
    end
    used.init = source:find '%f[%w]require *%(?"benchlab"%)?[^ ]' and unit ~= "init" or nil
  end
  for _, prefix in ipairs(prefixes) do
    for unit in pairs(graph) do
      if unit:sub(1, #prefix.folder) == prefix.folder and unit ~= prefix.unit then
        graph[prefix.unit][unit] = true
      end
    end
  end
  return graph
end

function dependencies.of_c(root)
  local graph = {}
  for _, path in ipairs(dependencies.list(root, "%.[ch]$")) do
    graph[path] = {}
    for header in files.read(root .. "/" .. path):gmatch '#%s*include "(.-)"' do
      graph[path][header] = true
    end
  end
  return graph
end

-- `layers` lists the top folders from the highest to the lowest; those in one list are side by side,
-- and may not use each other. "." is the files at the top. Returns a line for each breach.
function dependencies.upward(graph, layers)
  local rank, breaches = {}, {}
  for level, names in ipairs(layers) do
    for _, name in ipairs(names) do
      rank[name] = level
    end
  end
  for _, unit in ipairs(fields.names(graph)) do
    local from = unit:match "^(.-)/" or "."
    if not rank[from] then breaches[#breaches + 1] = unit .. " is in no layer" end
    for _, used in ipairs(fields.names(graph[unit])) do
      local to = used:match "^(.-)/" or "."
      if from ~= to and (rank[to] or 0) <= (rank[from] or -1) then
        breaches[#breaches + 1] = unit .. " -> " .. used
      end
    end
  end
  return breaches
end

-- The first parts of two paths in which they differ, each with the folder that they share.
local function siblings(a, b)
  local shared = ""
  while true do
    local x, y = a:match("^[^/]+/?", #shared + 1), b:match("^[^/]+/?", #shared + 1)
    if x ~= y then return shared .. x, shared .. y end
    shared = shared .. x
  end
end

-- Cycles among the files and subfolders of any one folder, a line for each.
function dependencies.cycles(graph)
  local edges, cycles, state, trail = {}, {}, {}, {}
  for _, unit in ipairs(fields.names(graph)) do
    for _, used in ipairs(fields.names(graph[unit])) do
      local from, to = siblings(unit, used)
      edges[from] = edges[from] or {}
      edges[from][to] = unit .. " -> " .. used
    end
  end
  local function visit(node)
    if state[node] == "done" then return end
    if state[node] then return table.insert(cycles, table.concat(trail, ", ", state[node])) end
    state[node] = #trail + 1
    for _, to in ipairs(fields.names(edges[node] or {})) do
      table.insert(trail, edges[node][to])
      visit(to)
      table.remove(trail)
    end
    state[node] = "done"
  end
  for _, node in ipairs(fields.names(edges)) do
    visit(node)
  end
  return cycles
end

return dependencies
