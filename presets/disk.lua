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
    -- These tell which file a read or write was for. A kernel has those of its own file systems.
    if_present = [[
      filemap:mm_filemap_add_to_page_cache iomap:iomap_dio_rw_begin
      ext4:ext4_sync_file_enter f2fs:f2fs_sync_file_enter xfs:xfs_file_fsync
    ]],
  },
}
