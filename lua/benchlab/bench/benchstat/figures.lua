-- The figures of benchstat's cells: a centre and its range, a change and its test, and geomeans.

local significance = require "benchlab.bench.results.significance"
local stats = require "benchlab.core.stats"

local figures = {}

---@class StatCell
---@field values number[]
---@field center number?
---@field range string?
---@field notes string[] about the centre; cells share lists, so one is replaced, never changed
---@field delta string?
---@field test string? such as "p=0.002 n=10"
---@field delta_notes string[]

---@class StatRules
---@field alpha number
---@field confidence number

local ALL_EQUAL = { "all samples are equal" }
local NOT_EXACT = "exact distribution expected, but values range from %.15g to %.15g"
local NO_INTERVAL = "need >= %d samples for confidence interval at level %g"
local NO_TEST = "need >= %d samples to detect a difference at alpha level %g"
local OTHER_SET = "benchmark set differs from baseline; geomeans may not be comparable"
local NO_GEOMEAN = "%s must be >0 to compute geomean"

---@param cell StatCell
---@param notes string[] about its centre
function figures.note(cell, notes)
  local had = #cell.notes
  cell.notes = had == 0 and notes
    or table.move(notes, 1, #notes, had + 1, table.move(cell.notes, 1, had, 1, {}))
end

---@param number number
---@return integer
local function sign(number)
  return number > 0 and 1 or number < 0 and -1 or 0
end

---@param center number
---@param low number?
---@param high number?
---@return string
local function range_text(center, low, high)
  if not low or not high then return "∞" end
  if low == high and low == center then return "0%" end
  if sign(low) ~= sign(center) or sign(high) ~= sign(center) then return "?" end
  if center == 0 then return "0%" end
  return ("%.0f%%"):format(100 * math.max(math.abs(high / center - 1), math.abs(1 - low / center)))
end

---@param values number[]
---@return number value the most frequent, and of those the lowest
local function mode(values)
  local counts, best = {}, values[1]
  for _, value in ipairs(values) do
    counts[value] = (counts[value] or 0) + 1
    if counts[value] > counts[best] or (counts[value] == counts[best] and value < best) then
      best = value
    end
  end
  return best
end

---@param confidence number
---@return integer
local function samples_for_interval(confidence)
  local values = { 0 }
  while not stats.median_interval(values, confidence) do
    values[#values + 1] = 0
  end
  return #values
end

---@param cell StatCell
---@param is_exact boolean
---@param rules StatRules
function figures.summarize(cell, is_exact, rules)
  local values, confidence = cell.values, rules.confidence
  local low, high
  if is_exact then
    cell.center, low, high = mode(values), stats.quantile(values, 0), stats.quantile(values, 1)
    if low ~= high then figures.note(cell, { NOT_EXACT:format(low, high) }) end
  else
    cell.center, low, high = stats.median(values), stats.median_interval(values, confidence)
    if not low then
      figures.note(cell, { NO_INTERVAL:format(samples_for_interval(confidence), confidence) })
    end
  end
  cell.range = range_text(cell.center, low, high)
end

---benchstat's figures are matched: it is exact for more samples, and counts a p that equals alpha.
---@param old number[]
---@param new number[]
---@param alpha number
---@return number p
---@return boolean is_significant
---@return string[]? notes
local function test(old, new, alpha)
  local distinct = stats.distinct(old, new)
  if distinct == 1 then return 1, false, ALL_EQUAL end
  local p = significance.u_test(old, new, distinct < #old + #new and 25 or 50)
  local level, most = alpha * (1 + 1e-9), math.max(#old, #new)
  if significance.holds(p, level) then return p, true end
  if significance.can_hold(most, most, level) then return p, false end
  return p, false, { NO_TEST:format(significance.samples_needed(level), alpha) }
end

---@param cell StatCell
---@param base StatCell
---@param is_exact boolean
---@param rules StatRules
function figures.compare(cell, base, is_exact, rules)
  local is_significant, notes = true, nil
  cell.test = #base.values == #cell.values and ("n=%d"):format(#cell.values)
    or ("n=%d+%d"):format(#base.values, #cell.values)
  if not is_exact then
    local p
    p, is_significant, notes = test(base.values, cell.values, rules.alpha)
    cell.test = ("p=%.3f %s"):format(p, cell.test)
  end
  cell.delta_notes = notes or cell.delta_notes
  cell.delta = not is_significant and "~"
    or cell.center == base.center and "0.00%"
    or base.center == 0 and "?"
    or ("%+.2f%%"):format(100 * (cell.center / base.center - 1))
end

---@param values number[]
---@return number? mean nil unless there are some, and all are positive
local function geometric_mean(values)
  local mean = 0
  for i, value in ipairs(values) do
    if value <= 0 then return nil end
    mean = mean + (math.log(value) - mean) / i
  end
  return values[1] and math.exp(mean)
end

---@param rows StatRow[]
---@param column integer
---@return StatCell
function figures.geomean(rows, column)
  local centers, ratios, differs, has_ratios = {}, {}, false, true
  for _, row in ipairs(rows) do
    local cell, base = row.cells[column], row.cells[1]
    centers[#centers + 1] = cell and cell.center
    differs = differs or (cell == nil) ~= (base == nil)
    if cell and base then
      has_ratios = has_ratios and (base.center ~= 0 or cell.center == 0)
      ratios[#ratios + 1] = cell.center == base.center and 1 or cell.center / base.center
    end
  end
  local summary =
    { values = centers, center = geometric_mean(centers), notes = {}, delta_notes = {} }
  local notes = column == 1 and summary.notes or summary.delta_notes
  if differs then table.insert(notes, OTHER_SET) end
  if not summary.center then table.insert(notes, NO_GEOMEAN:format "summaries") end
  if column > 1 then
    local ratio = has_ratios and geometric_mean(ratios)
    summary.delta = ratio and ("%+.2f%%"):format(100 * (ratio - 1)) or "?"
    if has_ratios and ratios[1] and not ratio then
      table.insert(notes, NO_GEOMEAN:format "ratios")
    end
  end
  return summary
end

return figures
