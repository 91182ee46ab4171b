-- The kernel flags and stack walks that xperf takes, checked before anything starts.

local failure = require "benchlab.system.failure"
local fields = require "benchlab.format.fields"

local kernel_flags = {}

---@class Vocabulary
---@field noun string
---@field [integer] string
---@field spelling table<string, string> from each name in upper case

---@param noun string
---@param words string
---@return Vocabulary
local function vocabulary(noun, words)
  local known = { noun = noun, spelling = {} }
  for word in words:gmatch "%S+" do
    known[#known + 1], known.spelling[word:upper()] = word, word
  end
  return known
end

local FLAGS = vocabulary(
  "kernel flag",
  [[
  ALL_FAULTS ALPC BYPASSIO_VETO CACHE_FLUSH CC CLOCKINT COMPACT_CSWITCH CONTMEMGEN CPU_CONFIG
  CSWITCH DEBUG_EVENTS DISABLE_PRIQ DISK_IO DISK_IO_INIT DISPATCHER DPC DPC_QUEUE DRIVERS FILENAME
  FILE_IO FILE_IO_INIT FLT_FASTIO FLT_IO FLT_IO_FAILURE FLT_IO_INIT FOOTPRINT HARD_FAULTS
  HIBERRUNDOWN HV_CALLOUTS IDEAL_PROC IDLE_STATES INTERRUPT INTERRUPT_STEER IPI KE_CLOCK KQUEUE
  LOADER MEMINFO MEMINFO_WS MEMORY NETWORKTRACE NONTRADEABLE_MEMORY OB_HANDLE OB_OBJECT OPTICAL_IO
  OPTICAL_IO_INIT PERF_COUNTER PMC_PROFILE POOL POWER PRIORITY PROC_THREAD PROFILE REFSET REGISTRY
  REG_HIVE SESSION SHOULDYIELD SPINLOCK SPLIT_IO SYSCALL TIMER VAMAP VIRT_ALLOC VTL_CHANGE WDF_DPC
  WDF_INTERRUPT
  Base Diag DiagEasy Latency FileIO IOTrace ResumeTrace SysProf ResidentSet ReferenceSet Network
]]
)

local WALKS = vocabulary(
  "stack walk",
  [[
  AlpcClosePort AlpcConnectFail AlpcConnectRequest AlpcConnectSuccess AlpcReceiveMessage
  AlpcSendMessage AlpcUnwait AlpcWaitForNewMessage AlpcWaitForReply CcCanIWriteFail CcFlushCache
  CcFlushSection CcLazyWriteScan CcReadAhead CcWorkitemComplete CcWorkitemDequeue CcWorkitemEnqueue
  CcWriteBehind ContiguousMemoryGeneration CritSecCollision CSwitch DiskFlushInit DiskReadInit
  DiskWriteInit ExecutiveResource FileCleanup FileClose FileCreate FileDelete FileDirEnum
  FileDirNotify FileFlush FileFSCTL FileOpEnd FileQueryInformation FileRead FileRename
  FileSetInformation FileWrite HandleClose HandleCreate HandleDuplicate HardFault HeapAlloc
  HeapCreate HeapDestroy HeapFree HeapRangeCreate HeapRangeDestroy HeapRangeRelease HeapRangeReserve
  HeapRealloc ImageLoad ImageUnload KernelQueueDequeue KernelQueueEnqueue KernelSignal
  KernelSignalInit KernelSync KernelSyncAll KernelWaitSync KernelWaitSyncAll MapFile Mark
  MiniFilterPostOpInit MiniFilterPreOpInit ObjectCreate ObjectDelete ObjectDereference
  ObjectReference PagefaultAV PagefaultCopyOnWrite PagefaultDemandZero PagefaultGuard PagefaultHard
  PagefaultTransition PagefileBackedImageMapping PageRangeAccess PageRangeRelease PmcInterrupt
  PoolAlloc PoolAllocSession PoolFree PoolFreeSession PowerDeviceNotify PowerDeviceNotifyComplete
  PowerIdleStateChange PowerPerfStateChange PowerPostSleep PowerPreSleep PowerSessionCallout
  PowerSessionCalloutReturn PowerSetDevicesState PowerSetDevicesStateReturn PowerSetPowerAction
  PowerSetPowerActionReturn PowerThermalConstraint ProcessCreate ProcessDelete Profile
  ProfileSetInterval ReadyThread RegCloseKey RegCreateKey RegDeleteKey RegDeleteValue
  RegEnumerateKey RegEnumerateValueKey RegFlush RegKcbCreate RegKcbDelete RegOpenKey RegQueryKey
  RegQueryMultipleValue RegQueryValue RegSetInformation RegSetValue RegVirtualize SplitIO
  SyscallEnter SyscallExit ThreadCreate ThreadDelete ThreadPoolCallbackCancel
  ThreadPoolCallbackDequeue ThreadPoolCallbackEnqueue ThreadPoolCallbackStart ThreadPoolCallbackStop
  ThreadPoolClose ThreadPoolCreate ThreadPoolSetMaxThreads ThreadPoolSetMinThreads
  ThreadSetBasePriority ThreadSetPriority TimerSetOneShot TimerSetPeriodic UnMapFile VirtualAlloc
  VirtualFree
]]
)

---A walk gives no stacks without its event's flag.
local FLAG_OF_WALK = {
  Profile = "PROFILE",
  CSwitch = "CSWITCH",
  ReadyThread = "DISPATCHER",
  HardFault = "HARD_FAULTS",
  DiskReadInit = "DISK_IO_INIT",
  DiskWriteInit = "DISK_IO_INIT",
  DiskFlushInit = "DISK_IO_INIT",
  FileCreate = "FILE_IO_INIT",
  FileRead = "FILE_IO_INIT",
  FileWrite = "FILE_IO_INIT",
  VirtualAlloc = "VIRT_ALLOC",
  SyscallEnter = "SYSCALL",
  HandleCreate = "OB_HANDLE",
  HandleClose = "OB_HANDLE",
  HandleDuplicate = "OB_HANDLE",
  PmcInterrupt = "PMC_PROFILE",
}

---@param list string names with "+" between them, in any case, or hexadecimal numbers
---@param known Vocabulary
---@param source string where the list was written, for messages
---@return string[] names as xperf's help spells them, each once
local function parse(list, known, source)
  local names, seen = {}, {}
  for word in list:gmatch "[^+,%s]+" do
    local name = known.spelling[word:upper()] or word:match "^0[xX]%x+$"
    if not name then failure.raise("%s: %s", source, fields.unknown(known.noun, word, known)) end
    names[#names + 1], seen[name] = not seen[name] and name or nil, true
  end
  return names
end

---Processes and modules are added, since nothing can be named without them. A group has them.
---@param list string
---@param source string
---@return string[]
function kernel_flags.flags(list, source)
  local names = parse(list, FLAGS, source)
  if #names == 0 then failure.raise("%s names no kernel flag: try DPC+INTERRUPT", source) end
  if #names == 1 and names[1]:find "^%u.*%l" then return names end
  return parse("PROC_THREAD+LOADER+" .. list, FLAGS, source)
end

---@param list string
---@param source string
---@return string[]
function kernel_flags.walks(list, source)
  return parse(list, WALKS, source)
end

---@param walk string
---@param flags string[]
---@return string? flag that the walk needs and surely lacks; a group or a mask may hold any
function kernel_flags.lacking(walk, flags)
  for _, flag in ipairs(flags) do
    if flag == FLAG_OF_WALK[walk] or flag:find "[%l%d]" then return nil end
  end
  return FLAG_OF_WALK[walk]
end

return kernel_flags
