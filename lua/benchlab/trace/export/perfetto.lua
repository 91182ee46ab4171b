-- Frames, thread states and interrupts in Chrome's trace format, which Perfetto's viewer opens.

-- Tracks that are no thread's get ids that no system gives out.
local IDS = { cpus = 0x7FFFFF00, unknown = 0x7FFFFF01, streams = 0x70000000 }

local SLICE = "ph = 'X', ts = ts / 1us, dur = dur / 1us, "

---@param write Write
---@param kind "process"|"thread"
---@param tracks Table with `pid`, `tid` and `name`
local function name_tracks(write, kind, tracks)
  local json = require "benchlab.format.json"
  for row in tracks:where "name":rows() do
    write(
      ",\n",
      json.compact {
        ph = "M",
        name = kind .. "_name",
        pid = row.pid,
        tid = row.tid,
        args = { name = row.name },
      }
    )
  end
end

---@param trace Trace
---@return fun(write: Write)
return function(trace)
  return function(write)
    write '{"displayTimeUnit": "ms", "traceEvents": [\n'
    write(
      ('{"ph": "M", "name": "process_name", "pid": %d, "args": {"name": "%s"}}'):format(
        IDS.cpus,
        trace.words.Interrupts
      )
    )
    name_tracks(
      write,
      "process",
      trace.processes:where "pid ~= 0":select("pid = pid or $unknown, tid = 0, name", IDS)
    )

    if trace:has "frames" and #trace.frames > 0 then
      local streams = trace.frames:group "process, swap_chain"
      local tracks = {}
      for i, row in ipairs(streams) do
        tracks[i] = {
          process = row.process,
          swap_chain = row.swap_chain,
          pid = row.process.pid,
          tid = IDS.streams + i,
          name = ("Frames of 0x%X"):format(row.swap_chain),
        }
      end
      streams =
        require("benchlab.format.query").table(tracks, "process, swap_chain, pid, tid, name")
      name_tracks(write, "thread", streams)
      local frames = trace.frames:join(streams, { as = "track", on = "process, swap_chain" })
      frames
        :select(SLICE .. "cat = 'frame', name = 'frame', pid = track.pid, tid = track.tid")
        :write(write, ",\n")
    end
    if trace:has "states" then
      local states = trace.states:where "thread.tid ~= 0"
      local track = "pid = process.pid or $unknown, tid = thread.tid"
      name_tracks(write, "thread", states:group(track .. ", name = thread.name", "", IDS))
      local name =
        "cat = 'state', name = state == 'waiting' and reason and 'waiting: ' .. reason or state, "
      states:select(SLICE .. name .. track, IDS):write(write, ",\n")
    end
    if trace:has "interrupts" then
      name_tracks(
        write,
        "thread",
        trace.interrupts
          :group "cpu"
          :select("pid = $cpus, tid = $cpus - 1 - cpu, name = 'CPU ' .. cpu", IDS)
      )
      trace.interrupts
        :select(SLICE .. "cat = kind, name = module, pid = $cpus, tid = $cpus - 1 - cpu", IDS)
        :write(write, ",\n")
    end
    write "\n]}\n"
  end
end
