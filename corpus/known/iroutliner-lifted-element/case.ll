; RUN: opt -S -passes=iroutliner -ir-outlining-no-cost %s
@g = global [2 x i8] c"ab"
@g1 = global [2 x i8] c"cd"

define i8 @f() {
entry:
  %v0 = load i8, ptr @g, align 1
  %v1 = load i8, ptr getelementptr ([2 x i8], ptr @g, i64 0, i64 1), align 1
  %v2 = sub i8 %v0, %v1
  ret i8 %v2
}

define i8 @f1() {
entry:
  %v0 = load i8, ptr @g1, align 1
  %v1 = load i8, ptr getelementptr ([2 x i8], ptr @g, i64 0, i64 1), align 1
  %v2 = sub i8 %v0, %v1
  ret i8 %v2
}
