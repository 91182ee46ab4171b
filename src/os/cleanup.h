/* Files and folders that must go even if a signal, or a console's event, ends this process. */
#ifndef BL_OS_LEFTOVERS_H
#define BL_OS_LEFTOVERS_H

/* The path is copied, and need not exist yet. Returns a ticket, or -1 when there is no room. */
int bl_leftover_add(const char *path);
void bl_leftover_forget(int ticket);

/* For a process that is about to end. Safe in a signal handler, and on any thread. */
void bl_leftovers_remove(void);

/* Removes a file, or a folder with all that it holds, and follows no link. Just as safe. */
void bl_remove_tree(const char *path);

#endif
