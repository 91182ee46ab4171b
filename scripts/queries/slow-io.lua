-- The disk requests that took longest.    slow-io [HOW_MANY]

return tr.disk
  :sort "-dur"
  :take(math.tointeger(tonumber(... or 20)) or 20)
  :select "ts, dur, service, kind, bytes, process, file"
