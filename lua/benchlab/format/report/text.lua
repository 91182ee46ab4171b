-- A report as text.

local cells = require "benchlab.format.cells"
local grid = require "benchlab.format.grid"
local text = require "benchlab.core.text"
local units = require "benchlab.format.units"

local WIDTH, BAR_WIDTH = 98, 30

---@class Page
---@field top integer
---@field paint Paint
---@field [integer] string

---@param page Page
---@param lead string starts the first line; the others are indented as far
---@param words string
---@param style Style?
local function add_wrapped(page, lead, words, style)
  local line, indent = nil, text.width(lead)
  for word in text.printable((words:gsub("%s", " "))):gmatch "%S+" do
    if line and indent + #line + #word >= WIDTH then
      page[#page + 1], line, lead = lead .. page.paint(style, line), nil, (" "):rep(indent)
    end
    line = line and line .. " " .. word or word
  end
  page[#page + 1] = lead .. page.paint(style, line or "")
end

---@param block Block
---@param headings GridColumn[]
---@param rows GridCell[][]
local function add_bars(block, headings, rows)
  local shares = cells.shares(block.rows, block.bar)
  headings[#headings + 1] = { label = "" }
  for r, row in ipairs(rows) do
    row[#headings] = { ("#"):rep(math.ceil(shares[r] * BAR_WIDTH)), style = "cyan" }
  end
end

---@type table<string, fun(page: Page, block: Block)>
local ADD = {}

function ADD.table(page, block)
  local total = #block.rows
  if total == 0 and not block.empty then return end
  if page[#page] ~= "" then page[#page + 1] = "" end
  if block.title then add_wrapped(page, "  ", block.title) end
  if total == 0 then return add_wrapped(page, "  ", block.empty, "dim") end

  local headings, rows = cells.grid(block.rows, block.whole and total or page.top, block.labels)
  if block.bar then add_bars(block, headings, rows) end
  for _, line in ipairs(grid.lines(headings, rows, page.paint)) do
    page[#page + 1] = "    " .. line
  end
  if #rows < total then
    add_wrapped(page, "    ", ("and %s more (--top N)"):format(units.count(total - #rows)), "dim")
  end
  page[#page + 1] = ""
end

function ADD.facts(page, block)
  local widest = 0
  for _, fact in ipairs(block.facts) do
    widest = math.max(widest, text.width(fact[1]))
  end
  for _, fact in ipairs(block.facts) do
    local label = text.printable(fact[1])
    add_wrapped(page, "  " .. label .. (" "):rep(widest + 2 - text.width(label)), fact[2])
  end
end

function ADD.heading(page, block)
  if page[#page] ~= "" then page[#page + 1] = "" end
  add_wrapped(page, "  ", block.text, "bold")
end

function ADD.note(page, block)
  add_wrapped(page, "  ", block.text, "dim")
end

function ADD.warning(page, block)
  add_wrapped(page, "  warning: ", block.text, "yellow")
end

---@param built Report
---@param top integer rows of a table
---@param paint Paint
---@return string
return function(built, top, paint)
  ---@type Page
  local page = { top = top, paint = paint }
  for _, sheet in ipairs(built.sheets) do
    if #page > 0 and page[#page] ~= "" then page[#page + 1] = "" end
    local title = text.printable(sheet.title)
    local rule = ("-"):rep(math.max(2, WIDTH - text.width(title) - #sheet.name - 4))
    page[#page + 1] = paint("bold", title) .. paint("dim", (" (%s) %s"):format(sheet.name, rule))
    page[#page + 1] = ""
    for _, block in ipairs(sheet.blocks) do
      ADD[block.kind](page, block)
    end
    for _, message in ipairs(sheet.errors) do
      add_wrapped(page, "  error: ", message:match "[^\n]*", "red")
    end
  end
  if #page > 0 and page[#page] ~= "" then page[#page + 1] = "" end
  return table.concat(page, "\n")
end
