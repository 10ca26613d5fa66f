; RUN: opt -S -mtriple=amdgcn-amd-amdhsa '-passes=require<profile-summary>,function(codegenprepare)' %s
define i64 @f(i64 %a, i64 %b) {
entry:
  %v0 = sdiv i64 %a, %b
  ret i64 %v0
}
