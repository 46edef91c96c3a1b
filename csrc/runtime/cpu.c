#include "runtime/cpu.h"

#include <stdint.h>
#include <stdlib.h>
#include <string.h>

static bool is(const char *isa, const char *name) { return strcmp(isa, name) == 0; }

#if defined(__APPLE__)
#include <sys/sysctl.h>
static bool has_feature(const char *name) {
  int present = 0;
  size_t size = sizeof present;
  return sysctlbyname(name, &present, &size, NULL, 0) == 0 && present;
}
#endif

#if defined(__x86_64__) || (defined(_M_X64) && !defined(_M_ARM64EC))

#if defined(_MSC_VER)
#include <intrin.h>
#else
#include <cpuid.h>
#endif

typedef struct {
  uint32_t eax, ebx, ecx, edx;
} cpuid_leaf;

static cpuid_leaf cpuid(uint32_t leaf, uint32_t subleaf) {
  cpuid_leaf r;
#if defined(_MSC_VER)
  __cpuidex((int *)&r, (int)leaf, (int)subleaf);
#else
  __cpuid_count(leaf, subleaf, r.eax, r.ebx, r.ecx, r.edx);
#endif
  return r;
}

// The register sets that the operating system saves across a context switch.
static uint32_t saved_registers(void) {
#if defined(_MSC_VER)
  return (uint32_t)_xgetbv(0);
#else
  uint32_t low, high;
  __asm__ volatile("xgetbv" : "=a"(low), "=d"(high) : "c"(0));
  return low;
#endif
}

static bool has_all(uint32_t bits, uint32_t wanted) { return (bits & wanted) == wanted; }

#if defined(__APPLE__)
// macOS enables them for a thread when it first uses one, so XCR0 does not tell (xnu's
// osfmk/i386/fpu.c). Before Darwin 21.3, which is macOS 12.2, a signal could corrupt the masks.
static bool saves_avx512_registers(void) {
  char release[64] = "", *rest;
  size_t size = sizeof release - 1;
  if (sysctlbyname("kern.osrelease", release, &size, NULL, 0)) return false;
  const long major = strtol(release, &rest, 10);
  const long minor = *rest == '.' ? strtol(rest + 1, NULL, 10) : 0;
  return (major > 21 || (major == 21 && minor >= 3)) && has_feature("hw.optional.avx512f");
}
#else
static bool saves_avx512_registers(void) { return has_all(saved_registers(), 0xE6); }
#endif

static bool supports_vectors(const char *isa) {
  const uint32_t fma_osxsave_avx = 1u << 12 | 1u << 27 | 1u << 28, avx2 = 1u << 5,
                 avx_vnni = 1u << 4;
  const uint32_t avx512_f_dq_cd_bw_vl = 1u << 16 | 1u << 17 | 1u << 28 | 1u << 30 | 1u << 31;
  const uint32_t avx512_vnni = 1u << 11, ymm = 0x06;

  if (cpuid(0, 0).eax < 7 || !has_all(cpuid(1, 0).ecx, fma_osxsave_avx)) return false;
  const cpuid_leaf extended = cpuid(7, 0);
  if (!has_all(saved_registers(), ymm) || !has_all(extended.ebx, avx2)) return false;

  if (is(isa, "avx_vnni")) return extended.eax >= 1 && has_all(cpuid(7, 1).eax, avx_vnni);
  if (is(isa, "avx512bw") || is(isa, "avx512")) {
    return saves_avx512_registers() && has_all(extended.ebx, avx512_f_dq_cd_bw_vl) &&
           (is(isa, "avx512bw") || has_all(extended.ecx, avx512_vnni));
  }
  return is(isa, "avx2");
}

#elif defined(__aarch64__) || defined(_M_ARM64)

#if defined(__linux__)
#include <sys/auxv.h>
static bool has_dot_product(void) { return getauxval(AT_HWCAP) & 1u << 20; }  // HWCAP_ASIMDDP
static bool has_i8mm(void) { return getauxval(AT_HWCAP2) & 1u << 13; }        // HWCAP2_I8MM
#elif defined(__APPLE__)
static bool has_dot_product(void) { return has_feature("hw.optional.arm.FEAT_DotProd"); }
static bool has_i8mm(void) { return has_feature("hw.optional.arm.FEAT_I8MM"); }
#elif defined(_WIN32)
#include <windows.h>
// winnt.h's PF_ARM_V82_DP_ and PF_ARM_V82_I8MM_INSTRUCTIONS_AVAILABLE, which older SDKs lack.
// A Windows that does not know a number answers no.
enum { ARM_V82_DOT_PRODUCT = 43, ARM_V82_I8MM = 66 };
static bool has_dot_product(void) { return IsProcessorFeaturePresent(ARM_V82_DOT_PRODUCT); }
static bool has_i8mm(void) { return IsProcessorFeaturePresent(ARM_V82_I8MM); }
#else
static bool has_dot_product(void) { return false; }
static bool has_i8mm(void) { return false; }
#endif

static bool supports_vectors(const char *isa) {
  if (is(isa, "neon_i8mm")) return has_dot_product() && has_i8mm();
  return is(isa, "neon") || (is(isa, "neon_dot") && has_dot_product());
}

#elif defined(__arm__) && defined(__linux__)

#include <sys/auxv.h>
static bool supports_vectors(const char *isa) {
  return is(isa, "neon") && getauxval(AT_HWCAP) & 1u << 12;  // HWCAP_NEON
}

#else

static bool supports_vectors(const char *isa) {
  (void)isa;
  return false;
}

#endif

bool tk_cpu_supports(const char *isa) { return is(isa, "scalar") || supports_vectors(isa); }
