/* DLPack in both directions. Its ABI is declared here, so that no version of its header is needed. */
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <teff/dlpack.h>
#include <teff/runtime.h>

enum { DL_CPU = 1, DL_CUDA = 2, DL_CUDA_PINNED = 3, DL_CUDA_MANAGED = 13 };
enum { DL_MAJOR_VERSION = 1, DL_READ_ONLY = 1 };

typedef struct {
  void *data;
  int32_t device_type, device_id, rank;
  uint8_t code, bits;
  uint16_t lanes;
  int64_t *extents, *strides; /* the latter in elements, or NULL for row-major */
  uint64_t byte_offset;
} dl_tensor;

struct DLManagedTensor {
  dl_tensor tensor;
  void *context;
  void (*deleter)(struct DLManagedTensor *self);
};

struct DLManagedTensorVersioned {
  uint32_t major, minor;
  void *context;
  void (*deleter)(struct DLManagedTensorVersioned *self);
  uint64_t flags;
  dl_tensor tensor;
};

static const struct {
  uint8_t code;
  teff_kind kind;
  unsigned sizes; /* each is a power of two */
} types[] = {{0, TEFF_SIGNED, 1 | 2 | 4 | 8},
             {1, TEFF_UNSIGNED, 1 | 2 | 4 | 8},
             {2, TEFF_REAL, 2 | 4 | 8},
             {5, TEFF_COMPLEX, 8 | 16},
             {6, TEFF_BOOL, 1}};
enum { TYPES = sizeof types / sizeof *types };

static bool has_size(int type, size_t size) { return (types[type].sizes & size) && !(size & (size - 1)); }

typedef struct {
  union {
    struct DLManagedTensor plain;
    struct DLManagedTensorVersioned versioned;
  };
  teff_any_view view;
  teff_any_span span;
} exported;

static void end_export(exported *shared) {
  teff_any_close(shared->view);
  teff_any_release(&shared->view);
  free(shared);
}

static void delete_plain(struct DLManagedTensor *self) { end_export(self->context); }
static void delete_versioned(struct DLManagedTensorVersioned *self) { end_export(self->context); }

static exported *open_export(teff_any_view view, teff_side side, teff_access access, dl_tensor *tensor) {
  if (!view.handle_.allocation) {
    teff_raise(TEFF_ERROR_ARGUMENT,
               "teff_to_dlpack: a {0} view has no element type; pass one that teff_new made");
    return NULL;
  }
  const teff_element element = teff_any_element(view);
  if (element.size == 0) return NULL;
  int type = 0;
  while (type < TYPES && !(types[type].kind == element.kind && has_size(type, element.size))) type++;
  exported *shared = type < TYPES ? malloc(sizeof *shared) : NULL;
  if (!shared) {
    teff_raise(type < TYPES ? TEFF_ERROR_MEMORY : TEFF_ERROR_ARGUMENT, "teff_to_dlpack: \"%s\" %s",
               teff_any_label(view),
               type < TYPES
                   ? "cannot be shared, as the host is out of memory"
                   : "holds a type that DLPack cannot describe; copy its members into views of numbers");
    return NULL;
  }
  shared->view = teff_any_retain(view);
  if (!shared->view.handle_.allocation || teff_any_open(view, side, access, &shared->span) != TEFF_OK) {
    teff_any_release(&shared->view);
    free(shared);
    return NULL;
  }
  const int gpu = side == TEFF_DEVICE ? teff_device().id : -1;
  *tensor = (dl_tensor){.data = shared->span.data,
                        .device_type = gpu < 0 ? DL_CPU : DL_CUDA,
                        .device_id = gpu < 0 ? 0 : gpu,
                        .rank = view.rank,
                        .code = types[type].code,
                        .bits = (uint8_t)(8 * element.size),
                        .lanes = 1,
                        .extents = shared->span.extent,
                        .strides = shared->span.stride};
  return shared;
}

struct DLManagedTensor *teff_any_to_dlpack(teff_any_view view, teff_side side, teff_access access) {
  dl_tensor tensor;
  exported *shared = open_export(view, side, access, &tensor);
  if (!shared) return NULL;
  shared->plain = (struct DLManagedTensor){tensor, shared, delete_plain};
  return &shared->plain;
}

struct DLManagedTensorVersioned *teff_any_to_dlpack_versioned(teff_any_view view, teff_side side,
                                                              teff_access access) {
  dl_tensor tensor;
  exported *shared = open_export(view, side, access, &tensor);
  if (!shared) return NULL;
  shared->versioned = (struct DLManagedTensorVersioned){
      DL_MAJOR_VERSION, 0, shared, delete_versioned, access == TEFF_READ ? DL_READ_ONLY : 0, tensor};
  return &shared->versioned;
}

/* An array with room for the text of its fault. */
typedef struct {
  teff_foreign_array_ array;
  char text[256];
} imported;

#define FAULT(result, ...) \
  (snprintf((result)->text, sizeof(result)->text, __VA_ARGS__), (result)->array.fault = (result)->text)

static void find_side(const dl_tensor *tensor, imported *result) {
  const int type = tensor->device_type;
  if (type == DL_CPU || type == DL_CUDA_PINNED) return;
  const int gpu = teff_device().id;
  if (type != DL_CUDA && type != DL_CUDA_MANAGED)
    FAULT(result, "is on DLPack device type %d; move it to the CPU or to a CUDA GPU", type);
  else if (type == DL_CUDA && gpu < 0)
    FAULT(result, "is on a GPU, but the back end is %s; move it to the CPU, or set TEFF_BACKEND=cuda",
          teff_backend_name());
  else if (type == DL_CUDA && gpu != tensor->device_id)
    FAULT(result, "is on GPU %d, but Teff runs on GPU %d; move it, or set TEFF_DEVICE_ID", tensor->device_id,
          gpu);
  else if (gpu >= 0)
    result->array.side = TEFF_DEVICE;
}

static void describe(const dl_tensor *tensor, imported *result) {
  teff_foreign_array_ *array = &result->array;
  const size_t size = tensor->bits / 8;
  int type = 0;
  while (type < TYPES && types[type].code != tensor->code) type++;
  if (type == TYPES || tensor->lanes != 1 || tensor->bits % 8 || !has_size(type, size)) {
    FAULT(result,
          "has DLPack type code %d with %d bits and %d lanes, which no view holds; convert it to booleans, "
          "integers, or IEEE real or complex numbers",
          tensor->code, tensor->bits, tensor->lanes);
    return;
  }
  *array = (teff_foreign_array_){.side = TEFF_HOST,
                                 .element = {types[type].kind, size},
                                 .data = tensor->data ? (char *)tensor->data + tensor->byte_offset : NULL,
                                 .extents.rank = tensor->rank};
  find_side(tensor, result);
  if (tensor->rank > 0 && !tensor->extents) array->fault = "has no shape; its producer is at fault";
  if (array->fault || tensor->rank <= 0 || tensor->rank > TEFF_MAX_RANK) return;
  teff_index dense = 1;
  for (int axis = tensor->rank - 1; axis >= 0; axis--) {
    const teff_index extent = array->extents.at[axis] = tensor->extents[axis];
    const teff_index stride = tensor->strides ? tensor->strides[axis] : dense;
    if (extent < 0 || __builtin_mul_overflow(dense, extent, &dense) ||
        (extent > 1 && __builtin_mul_overflow(stride, (teff_index)size, &array->byte_strides[axis])))
      FAULT(result, "has a negative or overflowing extent or stride on axis %d; its producer is at fault",
            axis);
  }
}

static teff_any_view take_over(teff_import_ wanted, imported *result, void (*end)(void *tensor),
                               void *tensor) {
  if (!tensor) result->array.fault = "is NULL; pass a tensor";
  teff_any_view view = teff_wrap_foreign_(wanted, &result->array);
  if (view.handle_.allocation && teff_any_on_destroy(view, end, tensor) != TEFF_OK) teff_any_release(&view);
  return view;
}

static void end_plain(void *tensor) {
  struct DLManagedTensor *managed = tensor;
  if (managed->deleter) managed->deleter(managed);
}

static void end_versioned(void *tensor) {
  struct DLManagedTensorVersioned *managed = tensor;
  if (managed->deleter) managed->deleter(managed);
}

teff_any_view teff_import_dlpack_(teff_import_ wanted, struct DLManagedTensor *tensor) {
  imported result = {0};
  if (tensor) describe(&tensor->tensor, &result);
  return take_over(wanted, &result, end_plain, tensor);
}

teff_any_view teff_import_dlpack_versioned_(teff_import_ wanted, struct DLManagedTensorVersioned *tensor) {
  imported result = {0};
  if (tensor && tensor->major != DL_MAJOR_VERSION)
    FAULT(&result, "follows DLPack %u.%u; ask its producer for version 1", tensor->major, tensor->minor);
  else if (tensor && (tensor->flags & DL_READ_ONLY))
    result.array.fault = "is read-only, but an imported view can be written; pass a copy";
  else if (tensor)
    describe(&tensor->tensor, &result);
  return take_over(wanted, &result, end_versioned, tensor);
}
