/* Loading a library while the program runs. Define KW_LOADER before including this header. */
#if defined(KW_LOADER) && !defined(KW_LOADER_H)
#define KW_LOADER_H

#include <ctype.h>
#include <dlfcn.h>
#include <elf.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* An entry point of a loaded library, with its type, as in KW_FUNCTION(library, kw_last_error)(). */
#define KW_FUNCTION(library, name) (__extension__(__typeof__(&name)) dlsym(library, #name))

enum { KW_FIELD_SIZE_ = 2048, KW_NOTES_LIMIT_ = 1 << 20 };

/* Copies the value of a `key=value` line of a stamp; an empty one if it has none. */
static inline void kw_field_(const char* stamp, size_t size, const char* key, char* value) {
  const size_t skipped = strlen(key) + 1;
  size_t start, end;
  value[0] = '\0';
  for (start = 0; start < size; start = end + 1) {
    for (end = start; end < size && stamp[end] != '\n';) ++end;
    if (end - start >= skipped && memcmp(stamp + start, key, skipped - 1) == 0 && stamp[start + skipped - 1] == '=') {
      snprintf(value, KW_FIELD_SIZE_, "%.*s", (int)(end - start - skipped), stamp + start + skipped);
    }
  }
}

static inline int kw_same_(const char* one, const char* other, size_t length) {
  for (; length > 0 && (*one || *other); --length, ++one, ++other) {
    if (tolower((unsigned char)*one) != tolower((unsigned char)*other)) return 0;
  }
  return 1;
}

/* 86 for sm_86, compute_86, 8.6 or 86. `suffix` gets what follows, as the `a` of sm_90a. */
static inline int kw_sm_(const char* name, char* suffix) {
  int number = 0;
  name += kw_same_(name, "sm_", 3) ? 3 : kw_same_(name, "compute_", 8) ? 8 : 0;
  for (; number < 1000 && (isdigit((unsigned char)*name) || *name == '.'); ++name) {
    if (*name != '.') number = number * 10 + (*name - '0');
  }
  *suffix = *name;
  /* CUDA 13 gave it another number. */
  return number == 101 ? 110 : number;
}

static inline int kw_is_tegra_(int sm) { return sm == 32 || sm == 53 || sm == 62 || sm == 72 || sm == 87 || sm == 110; }

/* PTX runs on all later GPUs, and `a` code on its own. The rest runs on later minor versions, but for Tegra's. */
static inline int kw_runs_on_cuda_(const char* code, const char* device) {
  char suffix, ignored;
  const int built = kw_sm_(code, &suffix), gpu = kw_sm_(device, &ignored);
  if (gpu == built || suffix == 'a') return gpu == built;
  if (suffix != 'f' && kw_same_(code, "compute_", 8)) return gpu > built;
  return gpu / 10 == built / 10 && gpu > built && !kw_is_tegra_(gpu) && !kw_is_tegra_(built);
}

/* The kind of core in an SoC; 0 if it is not known. A bare Ascend910B is of the first generation. */
static inline int kw_ascend_core_(const char* soc) {
  if (kw_same_(soc, "Ascend910_93", 12) || (kw_same_(soc, "Ascend910B", 10) && soc[10])) return 220;
  if (kw_same_(soc, "Ascend910", 9)) return 100;
  return kw_same_(soc, "Ascend310P", 10)   ? 200
         : kw_same_(soc, "Ascend310B", 10) ? 300
         : kw_same_(soc, "Ascend950", 9)   ? 310
                                           : 0;
}

static inline int kw_is_in_generic_(const char* code, size_t code_length, const char* device, size_t length) {
  static const char* const members[][2] = {
      {"gfx9-generic", "gfx900 gfx902 gfx904 gfx906 gfx909 gfx90c "},
      {"gfx9-4-generic", "gfx940 gfx941 gfx942 gfx950 "},
      {"gfx10-1-generic", "gfx1010 gfx1011 gfx1012 gfx1013 "},
      {"gfx10-3-generic", "gfx1030 gfx1031 gfx1032 gfx1033 gfx1034 gfx1035 gfx1036 "},
      {"gfx11-generic", "gfx1100 gfx1101 gfx1102 gfx1103 gfx1150 gfx1151 gfx1152 gfx1153 "},
      {"gfx12-generic", "gfx1200 gfx1201 "},
      {"gfx12-5-generic", "gfx1250 gfx1251 "}};
  const char* name;
  size_t row;
  for (row = 0; row < sizeof members / sizeof *members; ++row) {
    if (strlen(members[row][0]) != code_length || !kw_same_(code, members[row][0], code_length)) continue;
    for (name = members[row][1]; *name; name = strchr(name, ' ') + 1) {
      if (strcspn(name, " ") == length && kw_same_(name, device, length)) return 1;
    }
  }
  return 0;
}

/* The processor must be the same, and no feature, as in gfx90a:xnack+, may be set the other way on the device. */
static inline int kw_runs_on_rocm_(const char* code, const char* device) {
  const size_t code_length = strcspn(code, ":"), length = strcspn(device, ":");
  const char *wanted, *set;
  if (!(code_length == length && kw_same_(code, device, length)) &&
      !kw_is_in_generic_(code, code_length, device, length)) {
    return 0;
  }
  for (wanted = strchr(code, ':'); wanted; wanted = strchr(wanted + 1, ':')) {
    const size_t name = strcspn(wanted, "+-");
    /* xnack is off unless the device says otherwise. */
    char state = kw_same_(wanted, ":xnack", name) ? '-' : wanted[name];
    for (set = strchr(device, ':'); set; set = strchr(set + 1, ':')) {
      if (kw_same_(wanted, set, name)) state = set[name];
    }
    if (state != wanted[name]) return 0;
  }
  return 1;
}

/* Whether any of the comma-separated `archs` runs on `device`. */
static inline int kw_runs_on_(const char* backend, const char* archs, const char* device) {
  char code[KW_FIELD_SIZE_];
  while (*archs) {
    const size_t length = strcspn(archs, ",");
    snprintf(code, sizeof code, "%.*s", (int)length, archs);
    if (kw_same_(code, device, sizeof code) || (strcmp(backend, "cuda") == 0 && kw_runs_on_cuda_(code, device)) ||
        (strcmp(backend, "rocm") == 0 && kw_runs_on_rocm_(code, device)) ||
        (kw_ascend_core_(code) && kw_ascend_core_(code) == kw_ascend_core_(device))) {
      return 1;
    }
    archs += length + (archs[length] == ',');
  }
  return 0;
}

typedef struct kw_verdict_ {
  const char *path, *backend, *arch;
  char* why;
  size_t why_size;
  int stamps, fitting, refused;
} kw_verdict_;

/* A library has a stamp of its own, and one for each archive in it. An archive for the CPU fits in any. */
static inline void kw_judge_(kw_verdict_* verdict, const char* stamp, size_t size) {
  char backend[KW_FIELD_SIZE_], archs[KW_FIELD_SIZE_], rebuild[KW_FIELD_SIZE_];
  const char* arch = strcmp(verdict->backend, "cpu") != 0 && verdict->arch ? verdict->arch : "";
  kw_field_(stamp, size, "backend", backend);
  kw_field_(stamp, size, "archs", archs);
  kw_field_(stamp, size, "rebuild", rebuild);
  ++verdict->stamps;
  if (strcmp(backend, verdict->backend) == 0 && (!*arch || kw_runs_on_(backend, archs, arch))) {
    ++verdict->fitting;
  } else if (!verdict->refused) {
    verdict->refused = strcmp(backend, "cpu") != 0;
    if (snprintf(verdict->why, verdict->why_size,
                 "%s was built for %s%s%s, not for %s%s%s; rebuild it with: %s --backend %s%s%s", verdict->path,
                 backend, *archs ? " " : "", archs, verdict->backend, *arch ? " " : "", arch,
                 *rebuild ? rebuild : "kernelwright build", verdict->backend, *arch ? " --arch " : "", arch) < 0) {
      verdict->refused = 1;
    }
  }
}

static inline int kw_read_at_(FILE* file, uint64_t offset, void* into, size_t size) {
  return (long)offset >= 0 && fseek(file, (long)offset, SEEK_SET) == 0 && fread(into, 1, size, file) == size;
}

static inline void kw_judge_notes_(kw_verdict_* verdict, const char* notes, uint64_t size, uint64_t alignment) {
  static const char owner[] = "kernelwright";
  Elf64_Nhdr note;
  uint64_t at = 0;
  while (at + sizeof note <= size) {
    uint64_t text;
    memcpy(&note, notes + at, sizeof note);
    text = (at + sizeof note + note.n_namesz + alignment - 1) / alignment * alignment;
    if (text + note.n_descsz > size) return;
    if (note.n_type == 1 && note.n_namesz == sizeof owner &&
        memcmp(notes + at + sizeof note, owner, sizeof owner) == 0) {
      kw_judge_(verdict, notes + text, note.n_descsz);
    }
    at = (text + note.n_descsz + alignment - 1) / alignment * alignment;
  }
}

/* Returns 0 unless it is a whole 64-bit ELF file. The system's loader would crash on one that is cut short. */
static inline int kw_judge_file_(kw_verdict_* verdict, FILE* file) {
  Elf64_Ehdr header;
  Elf64_Phdr segment;
  uint64_t index;
  char last;
  if (!kw_read_at_(file, 0, &header, sizeof header) || memcmp(header.e_ident, ELFMAG, SELFMAG) != 0 ||
      header.e_ident[EI_CLASS] != ELFCLASS64 || header.e_phentsize != sizeof segment) {
    return 0;
  }
  for (index = 0; index < header.e_phnum; ++index) {
    if (!kw_read_at_(file, header.e_phoff + index * sizeof segment, &segment, sizeof segment)) return 0;
    if (segment.p_filesz == 0) continue;
    if (!kw_read_at_(file, segment.p_offset + segment.p_filesz - 1, &last, 1)) return 0;
    if (segment.p_type == PT_NOTE && segment.p_filesz <= KW_NOTES_LIMIT_) {
      char* notes = (char*)malloc((size_t)segment.p_filesz);
      const int is_read = notes && kw_read_at_(file, segment.p_offset, notes, (size_t)segment.p_filesz);
      if (is_read) kw_judge_notes_(verdict, notes, segment.p_filesz, segment.p_align == 8 ? 8 : 4);
      free(notes);
      if (!is_read) return 0;
    }
  }
  return 1;
}

/* Whether the library at `path` was built for `backend` and runs on `arch`, by its stamp. None of its code is run.
 * `arch` is the device's, such as "sm_86" or "gfx90a:sramecc+:xnack-", or null for any. If not, `why` says why. */
static inline int kw_fits(const char* path, const char* backend, const char* arch, char* why, size_t why_size) {
  kw_verdict_ verdict = {path, backend, arch, why, why_size, 0, 0, 0};
  FILE* file = path && backend ? fopen(path, "rb") : NULL;
  int is_whole;
  if (!file) {
    snprintf(why, why_size, "cannot open %s: %s", path ? path : "(null)", strerror(path && backend ? errno : EINVAL));
    return 0;
  }
  is_whole = kw_judge_file_(&verdict, file);
  fclose(file);
  if (!is_whole) {
    snprintf(why, why_size, "%s is not a whole 64-bit shared library", path);
  } else if (!verdict.stamps) {
    snprintf(why, why_size, "%s has no stamp; rebuild it with: kernelwright build --backend %s%s%s", path, backend,
             arch && *arch ? " --arch " : "", arch ? arch : "");
  }
  return is_whole && verdict.fitting && !verdict.refused;
}

/* dlopen, if the library fits. Otherwise null, and `why` says why and gives the command that rebuilds it. */
static inline void* kw_load(const char* path, const char* backend, const char* arch, char* why, size_t why_size) {
  char here[FILENAME_MAX];
  void* library;
  if (!kw_fits(path, backend, arch, why, why_size)) return NULL;
  /* dlopen would search elsewhere for a bare name. */
  if (!strchr(path, '/') && snprintf(here, sizeof here, "./%s", path) > 0) path = here;
  library = dlopen(path, RTLD_NOW | RTLD_LOCAL);
  if (!library) snprintf(why, why_size, "%s", dlerror());
  return library;
}

#endif /* KW_LOADER */
