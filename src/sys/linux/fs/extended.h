/* Extended attributes, of which a file's ACL is one. These return 0 or a negative errno value. */
#ifndef EDDY_SYS_LINUX_FS_EXTENDED_H
#define EDDY_SYS_LINUX_FS_EXTENDED_H

/* Gives the new file `to` the attributes of the file at `path`, and its ACL or else none. That may
 * change the permission bits, so set those afterwards. */
int eddy__fs_copy_attributes(const char *path, int to);

/* Gives `to` the ACL of the file at `path`, if that has one. */
int eddy__fs_copy_acl(const char *path, int to);

#endif
