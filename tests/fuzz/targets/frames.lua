local harness = require "tests.fuzz.harness"

local SEEDS = {
  "Application,ProcessID,SwapChainAddress,Dropped,TimeInSeconds,MsBetweenPresents,MsUntilDisplayed\n"
    .. "a.exe,1,0x1,0,0.01,10,3\na.exe,1,0x1,1,0.05,40,0\ndwm.exe,2,0x2,0,0.06,16.6,1\n",
  "Application,ProcessID,SwapChainAddress,FrameType,CPUStartTime,CPUBusy,CPUWait,"
    .. "GPUBusy,DisplayedTime,EtwEventsLost\r\n"
    .. "a.exe,1,0x1,Application,1,4,2,3,NA,0\r\na.exe,1,0x1,AMD AFMF,7,5,2,3,6.5,1\r\n",
  '\xEF\xBB\xBFtitle\n\nApplication;ProcessID;TimeInMs;MsBetweenPresents\n"a;b";1;1.000,5;8,5\nTotal;;;9\na;1;',
  "os,cpu,gpu\nLinux,c,g\nfps,frametime,cpu_load,elapsed\n100,10000,5,1000\n50,20000,6,20001000\n",
  "//GameName=a\nApplication\tMsBetweenPresents\na\t1,234.5\na\t2e1\n",
  '{"Info":{"ProcessName":"a"},"Runs":[{"CaptureData":{"TimeInSeconds":[0,1],'
    .. '"MsBetweenPresents":[5,9],"Dropped":[false,true]}}]}',
  "Frame, Time (ms)\n 1, 0.000\n 2, 10.5\n 3, 9000\n 4, 31\n 5, 2\n",
  "TimeInQPC,MsBetweenPresents,MsUntilDisplayed\n100,10,NA\n200,10,-1\n300,900,NA\n400,10,2e15\n2e19,10,NA\n",
  "\xFF\xFE" .. ("FrameTime\n1\n2\n"):gsub(".", "%0\0"),
}

return {
  is_lua = true,

  seeds = function()
    return SEEDS
  end,

  try = function(bytes)
    local path = harness.file("input.csv", bytes)
    local last = ({ "--json=-", "--top=5", "--html=-" })[#bytes % 4 + 1]
    harness.run(last and { "trace", "frames", path, last } or { "trace", "compare", path, path })
  end,
}
