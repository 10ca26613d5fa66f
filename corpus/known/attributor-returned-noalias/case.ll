; RUN: opt -S -passes=attributor-cgscc %s
define internal ptr @f(ptr %a) {
entry:
  ret ptr %a
}

define ptr @f1(ptr %a) {
entry:
  %v0 = call ptr @f(ptr %a)
  ret ptr %v0
}
