/* udev for a fully static program, on a system that has no archive of it. hwloc asks udev only for the names
 * of disks, and does without if it gets no context. */
#include <stddef.h>

struct udev;
struct udev_device;

struct udev *udev_new(void);
struct udev *udev_unref(struct udev *context);
struct udev_device *udev_device_new_from_subsystem_sysname(struct udev *context, const char *subsystem,
                                                           const char *name);
const char *udev_device_get_property_value(struct udev_device *device, const char *key);
struct udev_device *udev_device_unref(struct udev_device *device);

struct udev *udev_new(void) { return NULL; }

struct udev *udev_unref(struct udev *context) {
  (void)context;
  return NULL;
}

struct udev_device *udev_device_new_from_subsystem_sysname(struct udev *context, const char *subsystem,
                                                           const char *name) {
  (void)context, (void)subsystem, (void)name;
  return NULL;
}

const char *udev_device_get_property_value(struct udev_device *device, const char *key) {
  (void)device, (void)key;
  return NULL;
}

struct udev_device *udev_device_unref(struct udev_device *device) {
  (void)device;
  return NULL;
}
