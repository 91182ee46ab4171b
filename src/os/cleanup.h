/* Temporary files and folders to remove if a signal or a console event ends this process. */
#ifndef BL_OS_CLEANUP_H
#define BL_OS_CLEANUP_H

/* The path is copied, and need not exist yet. Returns its slot, or -1 when all are taken. */
int bl_cleanup_add(const char *path);
void bl_cleanup_cancel(int slot);

/* For a process that is about to end. Safe in a signal handler, and on any thread. */
void bl_cleanup_run(void);

/* Removes a file, or a folder with all that it holds, without following links. Safe there too. */
void bl_remove_tree(const char *path);

#endif
