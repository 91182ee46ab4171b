-- The words of benchstat's filters and projections.

local failure = require "benchlab.system.failure"

local scanner = {}

---@class StatScanner
---@field private option string
---@field private source string
---@field private at integer
local Scanner = {}
Scanner.__index = Scanner

---@param problem string
function Scanner:fail(problem)
  failure.raise("%s '%s': %s at character %d", self.option, self.source, problem, self.at)
end

---@param pattern string
---@return boolean found whether it comes next, after any spaces
function Scanner:sees(pattern)
  self.at = self.source:find("%S", self.at) or #self.source + 1
  return self.source:find("^" .. pattern, self.at) ~= nil
end

---@param pattern string
---@return boolean found likewise, and it is passed
function Scanner:take(pattern)
  if not self:sees(pattern) then return false end
  self.at = select(2, self.source:find("^" .. pattern, self.at)) + 1
  return true
end

---@param mark string one character
function Scanner:expect(mark)
  if not self:take("%" .. mark) then self:fail(("expected '%s'"):format(mark)) end
end

---Passes text that lies between two marks, where a backslash protects what follows it.
---@param mark string
---@return string? inside as it is written; nil when the mark is not next
function Scanner:between(mark)
  if not self:take(mark) then return nil end
  local masked = self.source:sub(self.at):gsub("\\.", "__")
  if mark == "/" then
    masked = masked:gsub("%b[]", function(class)
      return ("_"):rep(#class)
    end)
  end
  local length = masked:find(mark, 1, true) or self:fail(("the closing %s is missing"):format(mark))
  self.at = self.at + length
  return self.source:sub(self.at - length, self.at - 2)
end

---@param what string for the message, if there is none
---@return string word bare or quoted
function Scanner:word(what)
  local quoted = self:between '"'
  if quoted then return (quoted:gsub("\\(.)", "%1")) end
  local word = self.source:match("^[^%s():@,]+", self.at) or self:fail("expected " .. what)
  self.at = self.at + #word
  return word
end

---@param option string
---@param source string
---@return StatScanner
function scanner.new(option, source)
  return setmetatable({ option = option, source = source, at = 1 }, Scanner)
end

return scanner
