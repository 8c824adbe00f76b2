/* Settles all that decides a kernel's bits on the CPU: its math functions, its fused multiply-adds, and the
 * number of its partial results. No pass that runs here moves an operation out of its condition. */
#include "compiler/cpu/cpu.h"
#include "compiler/cpu/machine.h"
#include "compiler/cpu/math.h"
#include "compiler/device/cpu.h"
#include "compiler/device/variant.h"
#include "compiler/lower/passes.h"
#include <llvm-c/Comdat.h>
#include <llvm-c/DebugInfo.h>
#include <llvm-c/Target.h>

enum { LARGEST_SPREAD_PARTIAL = 256, LIGHT_PARTIAL = 16, LIGHT_OPERATIONS = 16 };

static void internalize(LLVMModuleRef module) {
  const value_list globals = globals_of(module);
  for (size_t i = 0; i < globals.count; i++) {
    LLVMValueRef global = globals.item[i];
    if (LLVMIsAFunction(global)) adopt_function(global);
    if (LLVMIsDeclaration(global) || matches(name_of(global), PART_PREFIX "step " PART_PREFIX "join"))
      continue;
    LLVMSetLinkage(global, LLVMInternalLinkage);
    if (LLVMIsAGlobalAlias(global)) {
      LLVMReplaceAllUsesWith(global, LLVMAliasGetAliasee(global));
      continue;
    }
    LLVMSetComdat(global, NULL);
    LLVMSetSection(global, "");
    /* A call runs one lane at a time. */
    if (LLVMIsAFunction(global) &&
        !LLVMGetEnumAttributeAtIndex(global, LLVMAttributeFunctionIndex, attribute_kind("noinline")))
      add_attribute(global, LLVMAttributeFunctionIndex, "alwaysinline", 0);
  }
}

/* Teff's atomics, and the formulas' functions, have other forms on the host than in the device pass. Atomics
 * also rule out lanes, which a scatter has none of. */
static bool is_self_contained(LLVMModuleRef module, bool scatters) {
  const value_list globals = globals_of(module), all = instructions_of(module);
  for (size_t i = 0; i < globals.count; i++) {
    const char *name = name_of(globals.item[i]);
    if (matches(name, "llvm.x86.* llvm.aarch64.* llvm.experimental.constrained.* teff_apply_other_*"))
      return false;
    if (LLVMIsDeclaration(globals.item[i]) && !can_import(name) &&
        !matches(name, "llvm.* " MATH_MARKER "* " READ_ONLY_MARKER))
      return false;
  }
  for (size_t i = 0; i < all.count; i++) {
    LLVMValueRef next = all.item[i];
    if (LLVMIsAIndirectBrInst(next) || (LLVMIsACallInst(next) && LLVMIsAInlineAsm(LLVMGetCalledValue(next))))
      return false;
    if (scatters) continue;
    if (LLVMIsAAtomicRMWInst(next) || LLVMIsAAtomicCmpXchgInst(next) || LLVMIsAFenceInst(next)) return false;
    if ((LLVMIsALoadInst(next) || LLVMIsAStoreInst(next)) &&
        (LLVMGetVolatile(next) || LLVMGetOrdering(next) != LLVMAtomicOrderingNotAtomic))
      return false;
  }
  return true;
}

static uint64_t end_of_fields(const partial_facts *facts) {
  const uint32_t count = facts->field_count;
  return count ? (uint64_t)facts->fields[count - 1].offset + facts->fields[count - 1].size : 0;
}

/* Padding gets fields too, since another member of a union may lie there. */
static bool add_fields_up_to(partial_facts *facts, uint64_t end, uint64_t widest) {
  for (uint64_t start; (start = end_of_fields(facts)) < end;) {
    uint64_t size = widest;
    while (start % size || start + size > end) size /= 2;
    if (facts->field_count == MOST_FIELDS) return false;
    facts->fields[facts->field_count].offset = (uint16_t)start;
    facts->fields[facts->field_count++].size = (uint16_t)size;
  }
  return true;
}

static bool add_members(LLVMModuleRef module, LLVMTypeRef type, uint64_t offset, partial_facts *facts) {
  bool fits = true;
  if (LLVMGetTypeKind(type) == LLVMStructTypeKind) {
    for (unsigned k = 0; k < LLVMCountStructElementTypes(type); k++)
      fits &= add_members(module, LLVMStructGetTypeAtIndex(type, k),
                          offset + LLVMOffsetOfElement(LLVMGetModuleDataLayout(module), type, k), facts);
  } else if (LLVMGetTypeKind(type) == LLVMArrayTypeKind) {
    LLVMTypeRef element = LLVMGetElementType(type);
    for (uint64_t k = 0; k < LLVMGetArrayLength2(type); k++)
      fits &= add_members(module, element, offset + k * size_of(module, element), facts);
  } else {
    fits = add_fields_up_to(facts, offset, sizeof(double)) &&
           add_fields_up_to(facts, offset + size_of(module, type), sizeof(double));
  }
  return fits;
}

/* Any fields that cover the partial result would be right. Those of its own type save shifts. */
static bool find_fields(LLVMModuleRef module, partial_facts *facts) {
  const value_list all = instructions_in(LLVMGetNamedFunction(module, PART_PREFIX "join"));
  for (size_t i = 0; i < all.count && !facts->field_count; i++) {
    LLVMTypeRef type =
        LLVMIsAGetElementPtrInst(all.item[i]) ? LLVMGetGEPSourceElementType(all.item[i]) : NULL;
    if (type && size_of(module, type) == facts->size && !add_members(module, type, 0, facts)) return false;
  }
  return add_fields_up_to(facts, facts->size, sizeof(double));
}

static bool calls_function(LLVMValueRef step) {
  const value_list all = instructions_in(step);
  for (size_t i = 0; i < all.count; i++)
    if (LLVMIsACallInst(all.item[i]) && !matches(callee_name(all.item[i]), "llvm.* __* " READ_ONLY_MARKER))
      return true;
  return false;
}

/* A light body needs several vectors in flight to hide the latency of its sum. Others get as many lanes as
 * they would with no reduction, on the widest processor. */
static uint32_t count_partials(LLVMValueRef step, const partial_facts *facts, bool is_heavy) {
  const value_list all = instructions_in(step);
  unsigned operations = 0;
  bool has_doubles = false;
  for (size_t i = 0; i < all.count; i++) {
    LLVMTypeRef type = LLVMTypeOf(all.item[i]);
    has_doubles |= type == LLVMDoubleType();
    operations += (type == LLVMDoubleType() || type == LLVMFloatType()) && !LLVMIsAPHINode(all.item[i]);
  }
  if (operations <= LIGHT_OPERATIONS && !is_heavy)
    return facts->size <= LIGHT_PARTIAL ? MOST_PARTIALS : MOST_PARTIALS / 2;
  return MOST_PARTIALS >> (has_doubles + !is_heavy);
}

byte_range prepare_cpu_bitcode(LLVMModuleRef module, LLVMTargetMachineRef machine, const kernel *source,
                               bool *is_heavy) {
  const bool may_fuse =
      source->home->may_fuse && has_fused_instruction(LLVMGetNamedFunction(module, PART_PREFIX "step"));
  partial_facts facts = {.traits = (uint32_t)source->traits,
                         .rank = (uint32_t)source->rank,
                         .count = 1,
                         .size = (uint32_t)source->partial_size};
  const bool spreads = (source->traits & (TEFF_REDUCES_ | TEFF_SCANS_)) &&
                       !(source->traits & (TEFF_ORDERED_ | TEFF_SCATTERS_)) &&
                       facts.size <= LARGEST_SPREAD_PARTIAL && find_fields(module, &facts);
  LLVMStripModuleDebugInfo(module);
  isolate_host_parts(module);
  use_own_math(module);
  internalize(module);
  replace_calls(module, CPU_MARKER, LLVMConstInt(LLVMInt32Type(), 1, false));
  replace_calls(module, CELL_MARKER, LLVMConstNull(LLVMInt32Type()));
  run_passes(module, machine,
             "globaldce,function(sroa),always-inline,globaldce,"
             "function(sroa,sccp,lower-constant-intrinsics,lower-expect,sccp,early-cse,adce),globaldce");
  if (!is_self_contained(module, source->traits & TEFF_SCATTERS_)) return bytes_of("");
  settle_rounding(module, NULL, may_fuse);
  LLVMValueRef step = LLVMGetNamedFunction(module, PART_PREFIX "step");
  if (source->traits & TEFF_INT_INDICES_) widen_indices(step);
  *is_heavy = has_loop(step) || calls_function(step);
  if (spreads) facts.count = count_partials(step, &facts, *is_heavy);
  set_name(add_constant_bytes(module, &facts, sizeof facts, _Alignof(partial_facts)), PARTIAL_FACTS_NAME);
  return bitcode_of(module);
}
