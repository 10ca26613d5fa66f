; RUN: opt -S -passes=debugify %s
define <vscale x 2 x i8> @f(<vscale x 2 x i8> %a) {
entry:
  %v0 = add <vscale x 2 x i8> %a, %a
  ret <vscale x 2 x i8> %v0
}
