return {
  about = "disk I/O and hard faults, by process and file",
  windows = {
    flags = "DISK_IO+DISK_IO_INIT+FILE_IO+FILE_IO_INIT+FILENAME+HARD_FAULTS",
    stackwalk = "DiskReadInit+DiskWriteInit",
  },
}
