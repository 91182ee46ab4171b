local json = require "benchlab.format.json"
local query = require "benchlab.format.query"

local calls = query.table({
  { ts = 1000, dur = 2000000, module = "nv.sys", cpu = 0 },
  { ts = 2000, dur = 500, module = "net.sys", cpu = 1 },
  { ts = 3000, dur = 1500, module = "nv.sys", cpu = 1 },
  { ts = 4000, cpu = 1 },
}, "ts:moment, dur:time, module, cpu:id")

local function error_of(method, ...)
  local ok, message = pcall(calls[method], calls, ...)
  assert.is_false(ok)
  return message
end

local function csv(rows)
  local parts = {}
  rows:write(function(text)
    parts[#parts + 1] = text
  end)
  return table.concat(parts)
end

describe("a query", function()
  it("reads time literals", function()
    assert.same(
      { 1500, 2000000, 250000000, 7 },
      { calls:value "max(1.5us), max(2ms), max(.25s), max(7ns)" }
    )
  end)

  it("binds values, which are never read as code", function()
    assert.equal(2, #calls:where("module == $name", { name = "nv.sys" }))
    assert.equal(0, #calls:where("module == $name", { name = "' or true or '" }))
    assert.equal(3, #calls:where("cpu == $row.cpu", { row = calls[2] }))
  end)

  it("calls a closure once for each distinct string", function()
    local seen = {}
    local function is_gpu(name)
      seen[#seen + 1] = tostring(name)
      return name and name:find "^nv"
    end
    assert.equal(2000000, calls:where("$is_gpu(module)", { is_gpu = is_gpu }):value "max(dur)")
    assert.same({ "nv.sys", "net.sys", "nil" }, seen)
  end)

  it("calls a closure only for the rows that earlier terms let through", function()
    local function half(dur)
      return dur / 2
    end
    assert.equal(1, #calls:where("dur and cpu == 1 and $half(dur) > 500", { half = half }))
    assert.same({ 1e6, 250, 750 }, calls:values("dur and $half(dur)", { half = half }))
    assert.same(
      { 2000, 3000, 1000, 4000 },
      calls:sort("dur and $half(dur)", { half = half }):values "ts"
    )
  end)

  it("names a column by its expression, and finds it by that name", function()
    local sums = calls:group("module", "sum(dur), count()"):sort "-sum(dur)"
    assert.same({ 2001500, 500 }, sums:values "sum( dur )")
    assert.equal(2, sums[1]["count()"])
    local joined =
      calls:join(sums, { as = "all", on = "module" }):group("all.module", "n = count()")
    assert.equal("net.sys", joined:sort "all.module"[1].module)
  end)

  it("gives a value or a list for each expression, even one that is repeated", function()
    assert.same({ 4, 4, 1000, 4 }, { calls:value "count(), count(), min(ts), count()" })
    assert.same({ 0, 1 }, { calls:value "n = min(cpu), n = max(cpu)" })
    assert.same({ { 0 }, { 0 }, { 1 } }, { calls:take(1):values "cpu, cpu, cpu = cpu + 1" })
  end)

  it("keeps the later of two columns of one name", function()
    assert.equal("cpu\r\n0\r\n", csv(calls:take(1):select "cpu, cpu"))
    assert.equal(2, calls:select "*, cpu = 1, cpu = 2"[1].cpu)
    assert.equal(0, calls:select "cpu = 1, cpu"[1].cpu)
    assert.equal(1, calls:group("", "cpu = min(cpu), cpu = max(cpu)")[1].cpu)
  end)

  it("treats * as the columns that it stands for", function()
    local first = calls:take(1)
    assert.equal("ts,dur,module,cpu\r\n1000,7,nv.sys,0\r\n", csv(first:select "*, dur = 7"))
    assert.equal("dur,ts,module,cpu\r\n2000000,1000,nv.sys,0\r\n", csv(first:select "dur = 7, *"))
  end)

  it("keeps stop at ts + dur when those are clipped", function()
    local spans = calls:select "*, stop = ts + dur"
    assert.same({ 2200, 2200 }, spans:during({ ts = 2100, dur = 100 }):values "stop")
    assert.same({ 4200, 4200 }, spans:during({ ts = 4000, dur = 200 }):values "stop")
  end)

  it("leaves a stop alone in select, and when it is not ts + dur", function()
    local spans = calls:take(1):select "*, stop = ts + dur"
    assert.equal(2001000, spans:select("*, dur = 10")[1].stop)
    assert.equal(7, spans:select("*, stop = 7"):during({ ts = 2100, dur = 100 })[1].stop)
  end)

  it("sums no rows to 0, and rows that are all nil to nil", function()
    assert.equal(0, calls:where "false":value "sum(dur)")
    assert.is_nil(calls:where "ts == 4000":value "sum(dur)")
  end)

  it("prints with units, which aggregates keep", function()
    local summary =
      calls:group("cpu", "n = count(), total = sum(dur), p50(dur), span = max(ts) - min(ts)")
    assert.equal(
      "cpu  n    total  p50(dur)     span\n"
        .. "  0  1  2.00 ms   2.00 ms     0 ns\n"
        .. "  1  3  2.00 us   1.00 us  2.00 us",
      tostring(summary)
    )
  end)

  it("points at the place of an error", function()
    assert.equal(
      "unknown column 'dru' (did you mean 'dur'?), at character 12:\n"
        .. "    ts > 0 and dru > 5\n"
        .. "               ^",
      error_of("where", "ts > 0 and dru > 5")
    )
  end)

  it("says what is wrong", function()
    for test, message in pairs {
      ["dur > 5 min"] = "expected an operator",
      ["dur > 5min"] = "unknown unit",
      ["module = 'a'"] = "write '==' to compare",
      ["cpu != 1"] = "write '~=' for '!='",
      ["module == 'a"] = "not closed",
      ["module > 5"] = "cannot compare string with integer",
      ["module + 1"] = "expected a number, not a string",
      ["cpu == $n"] = "$n has no value",
      ["sum(dur) > 1"] = "sum() is an aggregate",
      ["buckt(ts, 1s)"] = "did you mean 'bucket'?",
      ["module.name"] = "only a reference has columns",
      ["gap(ts) > 1"] = "directly inside an aggregate",
      ["(dur"] = "expected ')'",
      [""] = "expected a column or a value",
      [("("):rep(5000)] = "nested too deeply",
      [("1+"):rep(5000) .. "1"] = "too long",
    } do
      assert.matches(message, error_of("where", test), 1, true)
    end
    assert.matches("must be inside an aggregate", error_of("group", "cpu", "dur"))
    assert.matches("either string or integer", error_of("select", "module or cpu"))
    assert.matches("row 2 has 3 matches", error_of("join", calls, { as = "other", on = "cpu" }))
    assert.matches("unknown field 'no'", error_of("join", calls, { as = "other", no = "cpu" }))
    assert.matches(
      "stop",
      error_of("where", "$f(module)", {
        f = function()
          error "stop"
        end,
      })
    )
  end)

  it("raises at the caller's line for an unknown method or column", function()
    local _, method = pcall(function()
      calls:wehre "true"
    end)
    assert.matches(
      "expressions_spec.lua:%d+: unknown method 'wehre' %(did you mean 'where'%?%)",
      method
    )
    local _, column = pcall(function()
      return calls[1].modul
    end)
    assert.matches("expressions_spec.lua:%d+: unknown column 'modul'", column)
  end)

  it("writes CSV in which text stays text", function()
    local names = { "plain", 'a,"b"', "=1+1", " @x", "two\nlines", "\27\xFF" }
    local rows = {}
    for i, name in ipairs(names) do
      rows[i] = { name = name, n = i > 1 and -i / 2 or nil }
    end
    assert.equal(
      'name,n\r\nplain,\r\n"a,""b""",-1\r\n\'=1+1,-1.5\r\n\' @x,-2\r\n"two\nlines",-2.5\r\n'
        .. '"\u{FFFD}\u{FFFD}",-3\r\n',
      csv(query.table(rows, "name, n"))
    )
  end)

  it("writes JSON with whole nanoseconds and nulls", function()
    assert.equal(
      '[{"ts_ns": 3000, "third_ns": 167, "module": "nv.sys"},{"ts_ns": 4000, "third_ns": null, "module": null}]',
      json.compact(calls:where "ts > 2000":select "ts, third = dur / 9, module")
    )
  end)
end)
