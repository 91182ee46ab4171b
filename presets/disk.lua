return {
  about = "disk I/O and hard faults, by process and file",
  windows = {
    flags = "DISK_IO+DISK_IO_INIT+FILE_IO+FILE_IO_INIT+FILENAME+HARD_FAULTS",
    stackwalk = "DiskReadInit+DiskWriteInit",
  },
  linux = {
    events = [[
      block:block_rq_insert block:block_rq_issue block:block_rq_complete
      page-faults/period=1/ major-faults/period=1/
    ]],
  },
}
