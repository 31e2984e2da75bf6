/* Resources: what a failed domain, or else the end of the loop, closes. */
#include "loop.h"

#include <eddy/lowlevel/resource.h>

void eddy_resource_open(eddy_resource *resource, const char *name,
                        void (*close)(eddy_resource *resource)) {
  *resource =
      (eddy_resource){.name = name, .site = eddy_site, .close = close, .state = EDDY_RESOURCE_OPEN};
  eddy_list_push(eddy__loop->context->resources, &resource->link);
}

void eddy_resource_forget(eddy_resource *resource) { eddy_list_remove(&resource->link); }

static void close_resource(void *pointer) {
  eddy_resource *resource = pointer;
  eddy_resource_forget(resource);
  resource->close(resource);
}

void eddy_resources_close(eddy_link *resources) {
  while (!eddy_list_empty(resources))
    close_resource(EDDY_CONTAINER(resources->previous, eddy_resource, link));
}

eddy_value eddy_resource_value(eddy_resource *resource) {
  return eddy_pointer(resource, close_resource);
}

eddy_resource *eddy_value_resource(eddy_value value) {
  return value.drop == close_resource ? value.pointer : NULL;
}

void eddy_value_relist(eddy_value value, bool parked) {
  eddy_resource *resource = eddy_value_resource(value);
  eddy_loop *loop = eddy__loop;
  if (!resource || !loop || eddy_list_empty(&resource->link))
    return;
  eddy_list_remove(&resource->link);
  /* As the loop's oldest, it is closed after any resource that keeps it. */
  eddy_list_push(parked ? loop->resources.next : loop->context->resources, &resource->link);
}
