; RUN: opt -S '-passes=require<profile-summary>,function(codegenprepare)' -mtriple=x86_64-linux-gnu %s
define i8 @settled_test(i8 %v) {
top:
  %low = icmp samesign ult i8 %v, 3
  %safe = freeze i1 %low
  br i1 %safe, label %yes, label %no
yes:
  ret i8 6
no:
  ret i8 6
}
