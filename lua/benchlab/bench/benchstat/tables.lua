-- Sorts the samples of several inputs into benchstat's tables: one for each unit and configuration.

local duplicate_names = require "benchlab.bench.results.duplicate_names"
local figures = require "benchlab.bench.benchstat.figures"
local go_names = require "benchlab.bench.results.go_names"
local projection = require "benchlab.bench.benchstat.projection"
local scale = require "benchlab.bench.benchstat.scale"
local set = require "benchlab.bench.results.set"

local tables = {}

---@class StatRow
---@field label string
---@field cells table<integer, StatCell> by column, with gaps

---@class StatTable
---@field heading string[] the lines of configuration that differ from the table before
---@field unit string
---@field columns Projected[]
---@field rows StatRow[]
---@field geomean StatRow

---@class StatQuery: StatRules
---@field table Projection
---@field row Projection
---@field col Projection
---@field ignore Projection
---@field filter StatFilter

---@alias StatInput { label: string, results: ResultSet }

---@param inputs StatInput[]
---@return StatSubject[]
---@return string[] config_keys in the order of their first appearance
local function subjects_of(inputs)
  local subjects, config_keys, seen, has_go = {}, {}, {}, false
  for _, input in ipairs(inputs) do
    has_go = has_go or input.results.format == "go"
  end
  for _, input in ipairs(inputs) do
    -- Beside Go's results, names are spelt as Go would, so that they meet their counterparts.
    local spell = has_go and input.results.format ~= "go" and go_names.speller()
    local has_namesake = duplicate_names.of(input.results)
    for _, record in ipairs(input.results.records) do
      local name = spell and spell(record.name) or record.name
      subjects[#subjects + 1] = {
        record = record,
        name = name,
        file = input.label,
        input = input.results,
        has_namesake = has_namesake[record],
      }
      if not seen[record.config] then
        for _, key in ipairs(record.config.keys) do
          config_keys[#config_keys + 1], seen[key] = not seen[key] and key or nil, true
        end
        seen[record.config] = true
      end
    end
  end
  return subjects, config_keys
end

---@param map table
---@param key any
---@return table child made if it is missing
local function child(map, key)
  local found = map[key] or {}
  map[key] = found
  return found
end

---@class Gathered: StatCell
---@field subject StatSubject the first
---@field others table<Projected, true>? the residues that differ from its

---@alias GatheredTable table<Projected, table<Projected, Gathered>> by row, then column

---@param subject StatSubject
---@param query StatQuery
---@param residue Projection
---@return table<string, Projected>? place nil when a fixed order leaves it out
local function place_of(subject, query, residue)
  subject.residue = residue:of(subject)
  local sheet = query.table:of(subject)
  local row = sheet and query.row:of(subject)
  local col = row and query.col:of(subject)
  return col and query.ignore:of(subject) and { table = sheet, row = row, col = col }
end

local NO_NOTES = {}

---@param values number[]
---@param subject StatSubject
---@return Gathered
local function new_cell(values, subject)
  -- Naming `center` gives the table room for all its figures at once.
  return {
    values = values,
    subject = subject,
    notes = NO_NOTES,
    delta_notes = NO_NOTES,
    center = nil,
  }
end

---@param subjects StatSubject[]
---@param query StatQuery
---@param residue Projection
---@return table<Projected, table<string, GatheredTable>> cells by table, then unit
---@return string[] units in the order of their first appearance
local function gather(subjects, query, residue)
  local cells, units, tidied, listed, join = {}, {}, {}, {}, set.joiner()
  for _, subject in ipairs(subjects) do
    local place
    for i, unit in ipairs(subject.record.units) do
      local tidy = tidied[unit] or { unit, scale.base_unit(unit) }
      local base, factor = tidy[2], tidy[3]
      tidied[unit] = tidy
      if query.filter(subject, tidy) then
        place = place or place_of(subject, query, residue)
        if not place then break end
        if not listed[base] then
          units[#units + 1], listed[base] = base, true
        end
        local row = child(child(child(cells, place.table), base), place.row)
        local cell = row[place.col]
        local values = join(cell and cell.values, subject.record.values[i], factor)
        if not cell then
          row[place.col] = new_cell(values, subject)
        else
          cell.values = values
          if cell.subject.residue ~= subject.residue then
            child(cell, "others")[subject.residue] = true
          end
        end
      end
    end
  end
  return cells, units
end

---Says where a cell merges results that differ, and passes on the measuring tool's warnings.
---@param cell Gathered
---@param residue Projection
---@param unit string
local function annotate(cell, residue, unit)
  if cell.others then
    local varying = {}
    for i, field in ipairs(residue.fields) do
      for other in pairs(cell.others) do
        if other[i] ~= cell.subject.residue[i] then
          varying[#varying + 1] = field.key
          break
        end
      end
    end
    figures.note(cell, { "benchmarks vary in " .. table.concat(varying, ", ") })
  end
  local tool_warnings = unit == "sec/op"
    and cell.subject.input.tool_warnings[set.full_name(cell.subject.record)]
  if tool_warnings then figures.note(cell, tool_warnings) end
end

---@param cell Gathered
---@param base Gathered
---@return boolean is_ambiguous whether only their positions in two files make them a pair
local function is_paired_by_position(cell, base)
  local ours, theirs = cell.subject, base.subject
  return ours.input ~= theirs.input and (ours.has_namesake or theirs.has_namesake or false)
end

---@param by_row GatheredTable
---@param unit string
---@param is_exact boolean
---@param query StatQuery
---@param residue Projection
---@return StatTable
local function build(by_row, unit, is_exact, query, residue)
  local present, rows, geomean = {}, {}, { label = "geomean", cells = {} }
  for _, row in pairs(by_row) do
    for column in pairs(row) do
      present[column] = true
    end
  end
  local columns = query.col:sorted(present)
  for r, key in ipairs(query.row:sorted(by_row)) do
    local cells, label = {}, ""
    for c, column in ipairs(columns) do
      local cell = by_row[key][column]
      cells[c] = cell
      if cell then
        annotate(cell, residue, unit)
        figures.summarize(cell, is_exact, query)
        local base = c > 1 and cells[1]
        if base and is_paired_by_position(cell, base) then
          cell.delta, cell.delta_notes = "?", { duplicate_names.WARNING }
        elseif base then
          figures.compare(cell, base, is_exact, query)
        end
      end
    end
    for _, value in ipairs(key) do
      label = label == "" and value or value == "" and label or label .. " " .. value
    end
    rows[r] = { label = label, cells = cells }
  end
  for c = 1, #columns do
    geomean.cells[c] = figures.geomean(rows, c)
  end
  return { heading = {}, unit = unit, columns = columns, rows = rows, geomean = geomean }
end

---@param inputs StatInput[]
---@param query StatQuery
---@return StatTable[]
function tables.of(inputs, query)
  local subjects, config_keys = subjects_of(inputs)
  local residue =
    projection.residue({ query.table, query.row, query.col, query.ignore }, config_keys)
  local cells, units = gather(subjects, query, residue)
  local is_exact, list, previous = {}, {}, {}
  for _, input in ipairs(inputs) do
    for unit, facts in pairs(input.results.unit_facts) do
      if facts.assume == "exact" then is_exact[scale.base_unit(unit)] = true end
    end
  end
  for _, key in ipairs(query.table:sorted(cells)) do
    for _, unit in ipairs(units) do
      local made = cells[key][unit]
        and build(cells[key][unit], unit, is_exact[unit], query, residue)
      for i, field in ipairs(made and query.table.fields or {}) do
        if key[i] ~= (previous[i] or "") then
          table.insert(made.heading, field.key .. ": " .. key[i])
        end
      end
      list[#list + 1], previous = made, made and key or previous
    end
  end
  return list
end

return tables
