// A peephole pass whose folds can each be made wrong in one way that a reviewer would catch.
//
//   -passes=peephole          runs all the folds, each in its correct form
//   -peephole-fault=NAME      makes one fold careless
//   -peephole-without=NAME    leaves one fold out, which is the build before its patch
//
// In each fold, the use of `Careless` marks the fault. tests.ll has the tests of its author.

#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/PatternMatch.h"
#include "llvm/Passes/PassBuilder.h"
#include "llvm/Plugins/PassPlugin.h"
#include "llvm/Support/CommandLine.h"
#include "llvm/Transforms/Utils/Local.h"

using namespace llvm;
using namespace PatternMatch;

static cl::opt<std::string> Fault("peephole-fault", cl::desc("The fold to make careless"));
static cl::opt<std::string> Without("peephole-without", cl::desc("The fold to leave out"));

namespace {

// A fold returns the value that replaces I, or I if it changed in place, or null.
using Fold = Value *(Instruction &I, IRBuilder<> &B, bool Careless);
std::vector<std::pair<StringRef, Fold *>> Folds;

#define FOLD(Name)                                                                                 \
  Fold Name;                                                                                       \
  [[maybe_unused]] const auto &Name##_entry = Folds.emplace_back(#Name, Name);                     \
  Value *Name(Instruction &I, IRBuilder<> &B, bool Careless)

Constant *like(Value *V, const APInt &C) { return ConstantInt::get(V->getType(), C); }
unsigned widthOf(Value *V) { return V->getType()->getScalarSizeInBits(); }

#include "folds/constants.inc"
#include "folds/flags.inc"
#include "folds/floats.inc"
#include "folds/held_out.inc"
#include "folds/memory.inc"
#include "folds/operands.inc"
#include "folds/types.inc"

struct Peephole : PassInfoMixin<Peephole> {
  PreservedAnalyses run(Function &F, FunctionAnalysisManager &) {
    SmallVector<WeakVH> Work;
    for (BasicBlock *Block : depth_first(&F))
      for (Instruction &I : *Block)
        Work.push_back(&I);
    for (Value *V : Work)
      if (V)
        visit(*cast<Instruction>(V));
    return PreservedAnalyses::none();
  }

  static void visit(Instruction &I) {
    IRBuilder<> B(&I);
    for (auto [Name, Run] : Folds) {
      Value *New = Name == Without ? nullptr : Run(I, B, Name == Fault);
      if (New && New != &I) {
        I.replaceAllUsesWith(New);
        SmallVector<WeakTrackingVH> Operands(I.operand_values());
        I.eraseFromParent();
        llvm::erase_if(Operands, [](Value *V) { return !isa<Instruction>(V); });
        RecursivelyDeleteTriviallyDeadInstructionsPermissive(Operands);
      }
      if (New)
        return;
    }
  }
};

} // namespace

extern "C" PassPluginLibraryInfo llvmGetPassPluginInfo() {
  return {LLVM_PLUGIN_API_VERSION, "Peephole", "1", [](PassBuilder &PB) {
            PB.registerPipelineParsingCallback(
                [](StringRef Name, FunctionPassManager &Passes, auto) {
                  if (Name == "peephole")
                    Passes.addPass(Peephole());
                  return Name == "peephole";
                });
          }};
}
