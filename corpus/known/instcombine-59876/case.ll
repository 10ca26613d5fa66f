; RUN: opt -S -passes=instcombine %s
declare { i1, i1 } @llvm.smul.with.overflow.i1(i1, i1)
define i1 @tiny_overflow(i1 %p) {
top:
  %pair = call { i1, i1 } @llvm.smul.with.overflow.i1(i1 %p, i1 true)
  %out = extractvalue { i1, i1 } %pair, 1
  ret i1 %out
}
