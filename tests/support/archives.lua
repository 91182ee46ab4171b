-- Writes zip archives, sound or not.

local gzip = require "benchlab.core.gzip"

local archives = {}

local GZIP_HEADER, GZIP_TRAILER = 10, 8

-- Each entry is { name, content }, and may also set `method`, `flags`, `size` or `checksum`.
function archives.zip(entries)
  local body, directory, offset = {}, {}, 0
  for i, entry in ipairs(entries) do
    local name, content = table.unpack(entry)
    -- A gzip file is the same deflated data and checksum, in another wrapper.
    local packed = gzip.compress(content)
    local data = entry.method == 0 and content or packed:sub(GZIP_HEADER + 1, -GZIP_TRAILER - 1)
    local facts = ("<I2I2I2I4I4I4I4I2I2"):pack(
      20,
      entry.flags or 0,
      entry.method or 8,
      0,
      entry.checksum or ("<I4"):unpack(packed, -GZIP_TRAILER),
      #data,
      entry.size or #content,
      #name,
      0
    )
    body[i] = "PK\3\4" .. facts .. name .. data
    directory[i] = "PK\1\2\20\0" .. facts .. ("<I2I2I2I4I4"):pack(0, 0, 0, 0, offset) .. name
    offset = offset + #body[i]
  end
  local listed = table.concat(directory)
  local last = ("<I4I2I2I4I4I2"):pack(0, #entries, #entries, #listed, offset, 0)
  return table.concat(body) .. listed .. "PK\5\6" .. last
end

return archives
