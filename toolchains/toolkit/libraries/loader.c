// Leads each call of one of ROCm's libraries to it. A program that g++ links can be given no run path, so this opens the
// library when the program starts: by its name, or else where it was when the toolkit was made.
//
// library.h defines NAME, PATH and FUNCTIONS(X), which gives X the number and the name of each function.
#include <dlfcn.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "library.h"

// The simulator reads here which release of HIP a program was built for.
static const char name[] __attribute__((section(".kernelwright.needs"), used)) = NAME;
static char failure[1024] = "it lacks a function that this program calls";

// A program may never use its GPU code, so it is stopped only when it does.
static void stop(void) {
  fprintf(stderr, "cannot use %s: %s\n", name, failure);
  _exit(127);
}

static void ignore(void) {}

#define NAME_OF(number, function) #function,
static const char* const functions[] = {FUNCTIONS(NAME_OF)};
#define COUNT (sizeof functions / sizeof *functions)
static void* volatile addresses[COUNT] __asm__("addresses") __attribute__((used));

#define JUMP(number, function)                                                                                \
  __asm__(".pushsection .text\n.globl " #function "\n" VISIBILITY " " #function "\n.type " #function ",@function\n" \
          #function ": jmp *addresses+8*" #number "(%rip)\n.popsection");
FUNCTIONS(JUMP)

// It runs before the constructors that register kernels.
__attribute__((constructor(101))) static void load(void) {
  void* library = dlopen(name, RTLD_LAZY);
  if (!library) library = dlopen(PATH, RTLD_LAZY);
  if (!library) snprintf(failure, sizeof failure, "%s", dlerror());
  for (size_t index = 0; index < COUNT; ++index) {
    void* const address = library ? dlsym(library, functions[index]) : NULL;
    const int registers = strstr(functions[index], "__hipRegister") || strstr(functions[index], "__hipUnregister");
    addresses[index] = address ? address : registers ? (void*)ignore : (void*)stop;
  }
  dlerror();
}
