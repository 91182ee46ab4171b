---@meta benchlab.core.stats

---Each function takes lists of at least one finite number, and leaves them as they are.
local stats = {}

---@class SampleSummary
---@field n integer after trimming
---@field trimmed integer
---@field mean number
---@field median number
---@field min number
---@field max number
---@field stddev number
---@field mad number
---@field p1 number
---@field p5 number
---@field p25 number
---@field p75 number
---@field p95 number
---@field p99 number
---@field iqr number
---@field cv number
---@field outliers table<"low_severe"|"low_mild"|"high_mild"|"high_severe", integer>

---@param values number[]
---@param outliers string? "keep", "trim" or "trim-severe"
---@return SampleSummary
function stats.summary(values, outliers) end

---@param values number[]
---@param share number from 0 to 1
---@return number
function stats.quantile(values, share) end

---@param values number[]
---@return number
function stats.median(values) end

---@param values number[]
---@param confidence number
---@return number? low nil when there are too few values
---@return number? high
function stats.median_interval(values, confidence) end

---The two-sided Mann-Whitney test.
---@param a number[]
---@param b number[]
---@param exact boolean? only for up to about fifty values a side
---@return number p
function stats.u_test(a, b, exact) end

---Wilcoxon's two-sided test that the values centre on 0.
---@param values number[]
---@param confidence number
---@return { p: number, estimate: number, low: number?, high: number? }
function stats.signed_rank(values, confidence) end

---@param a number[]
---@param b number[]
---@return integer count of different values in the two together
function stats.distinct(a, b) end

return stats
