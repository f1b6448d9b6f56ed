// This file imitates the object that nvcc would make of kernel.cu. It embeds the file FATBIN in the
// section where nvcc puts fatbins.
#ifdef _WIN32
#define SECTION ".nv_fatb, \"dr\""
#else
#define SECTION ".nv_fatbin, \"a\""
#endif

#ifdef FATBIN
asm(".section " SECTION "\n.balign 8\nfatbin: .incbin \"" FATBIN "\"\n.text");
#endif
extern "C" const char fatbin[];

// As nvcc's start-up code does, this refers to the section, so the linker keeps it.
static const char* volatile registered;
__attribute__((constructor)) static void register_fatbin() { registered = fatbin; }

extern "C" int launch() { return 0; }
