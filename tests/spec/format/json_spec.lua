local json = require "benchlab.format.json"
local scratch = require "tests.support.scratch"

describe("json", function()
  it("writes numbers exactly", function()
    local written = json.compact { 0.1 + 0.2, 123456789012345678, 0.5, 3.0, 1e300 }
    assert.equal("[0.30000000000000004,123456789012345678,0.5,3,1e+300]", written)
  end)

  it("writes what is not finite as null", function()
    assert.equal("[null,null,null]", json.compact { 0 / 0, math.huge, json.null })
  end)

  it("keeps a given order of members, and sorts the others", function()
    local object = json.object({ z = 1, b = {}, a = json.object() }, { "z", "absent" })
    assert.equal('{"z":1,"absent":null,"a":{},"b":[]}', json.compact(object))
  end)

  it("writes any bytes as valid text", function()
    assert.equal([["a\"\\\n\u0001\ufffdé"]], json.compact 'a"\\\n\1\xFFé')
  end)

  it("indents, with numbers on one line", function()
    assert.equal(
      '{\n  "a": [1, 2],\n  "b": [\n    "x"\n  ]\n}\n',
      json.encode { a = { 1, 2 }, b = { "x" } }
    )
  end)

  it("reads a file with a byte-order mark, or in UTF-16", function()
    assert.same({ a = 1 }, json.read(scratch.file("a.json", '\xEF\xBB\xBF{"a": 1}\r\n')))
    assert.same({ 1 }, json.read(scratch.file("a.json", "\xFF\xFE[\0001\0]\0")))
  end)

  it("names the line of an error", function()
    local _, message = json.decode('{\n"a": 1,\n"b": }', "r.json")
    assert.matches("^r.json:3: not valid JSON", message)
  end)
end)
