#include "shared_pages.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

#define PATH_PATTERN "/dev/shm/teff-halo-XXXXXX"

enum { PARTS = 2, PLACES = 4 };

static teff_status swap(MPI_Comm comm, int peer, void *data, size_t bytes, const char *who) {
  return teff_mpi_checked_(
      MPI_Sendrecv_replace(data, (int)bytes, MPI_BYTE, peer, 0, peer, 0, comm, MPI_STATUS_IGNORE), who);
}

static teff_status is_on_this_node(MPI_Comm comm, int peer, bool offers, bool *near, const char *who) {
  char own[MPI_MAX_PROCESSOR_NAME] = "", other[MPI_MAX_PROCESSOR_NAME];
  if (offers) MPI_Get_processor_name(own, &(int){0});
  memcpy(other, own, sizeof own);
  TRY(swap(comm, peer, other, sizeof other, who));
  *near = own[0] && strcmp(own, other) == 0;
  return TEFF_OK;
}

/* Its memory is reserved now, so that no later write can fault. Half the file system is left free for MPI,
 * which reserves nothing. */
static int create_file(char *path, size_t bytes) {
  const int file = mkostemp(path, O_CLOEXEC);
  struct statvfs room;
  if (file < 0 || (fstatvfs(file, &room) == 0 && room.f_bavail >= room.f_blocks / 2 + bytes / room.f_frsize &&
                   posix_fallocate(file, 0, (off_t)bytes) == 0))
    return file;
  unlink(path);
  close(file);
  return -1;
}

static char *place_of(const page_places *places, size_t k) {
  return (k < 2 ? places->sent : places->received)[k % 2];
}

static bool map_file(int file, const page_places *places, bool made_it) {
  struct stat facts;
  bool mapped = file >= 0 && fstat(file, &facts) == 0 && (size_t)facts.st_size == PARTS * places->bytes;
  for (size_t k = 0; k < PLACES && mapped; k++) {
    const size_t part = (k / 2 + k % 2 + made_it) % PARTS;
    mapped = mmap(place_of(places, k), places->bytes, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_FIXED, file,
                  (off_t)(part * places->bytes)) != MAP_FAILED;
  }
  return mapped;
}

static bool make_private(const page_places *places) {
  bool mapped = true;
  for (size_t k = 0; k < PLACES; k++)
    mapped &= mmap(place_of(places, k), places->bytes, PROT_READ | PROT_WRITE,
                   MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0) != MAP_FAILED;
  return mapped;
}

teff_status teff_mpi_share_pages_(MPI_Comm comm, int peer, const page_places *places, bool *shared,
                                  const char *who) {
  TRY(is_on_this_node(comm, peer, places != NULL, shared, who));
  if (!places || !*shared) return TEFF_OK;
  int own_rank;
  MPI_Comm_rank(comm, &own_rank);
  const bool makes = own_rank < peer;
  char path[] = PATH_PATTERN, heard[sizeof path] = "";
  int file = makes ? create_file(path, PARTS * places->bytes) : -1;
  if (file >= 0) memcpy(heard, path, sizeof path);
  teff_status status = swap(comm, peer, heard, sizeof heard, who);
  if (status == TEFF_OK && heard[0] && !makes) file = open(heard, O_RDWR | O_CLOEXEC | O_NOFOLLOW);
  const bool mapped = map_file(file, places, makes);
  *shared = mapped;
  if (status == TEFF_OK) status = swap(comm, peer, shared, sizeof *shared, who);
  /* With no name left, the memory goes when the ranks do, however they end. */
  if (file >= 0 && makes) unlink(path);
  if (file >= 0) close(file);
  *shared = *shared && mapped && status == TEFF_OK;
  return *shared || make_private(places) ? status : TEFF_ERROR_MEMORY;
}
