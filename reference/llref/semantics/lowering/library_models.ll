; Models of the C library. They are lowered like any callee, under the caller's datalayout.
; Integers are resized at the call, so `size_t` and `long` are i64 here on every target.
; A variadic function takes an array of eight-byte slots and their number in place of `...`.

; Often makes the outside supply, at the first pointer, the byte that is at the second.
declare void @llref.model.suggest(ptr, ptr) nounwind
; It is UB unless this many bytes can be read.
declare void @llref.model.readable(ptr, i64) nounwind
; The source's run ends without evidence if the byte is poison or undef. The target's goes on.
declare void @llref.model.known(i8) nounwind
; Either run ends without evidence if poison decided a result, since nothing says what that gives.
declare void @llref.model.decided(i32) nounwind
; It is UB unless a pointer may be stored at this address.
declare void @llref.model.aligned(ptr) nounwind
; Ends the run, without evidence, unless the model is exact on this input.
declare void @llref.model.exact(i1) nounwind
; Aborts if the first size is greater than the second.
declare void @llref.model.fortify(i64, i64) nounwind
; Writes a byte to a stream. Null is the standard output.
declare void @llref.model.output(ptr, i8) nounwind
declare ptr @malloc(i64)
declare ptr @aligned_alloc(i64, i64)

; Lengths

define i64 @strnlen(ptr %s, i64 %most) {
start:
  br label %test
test:
  %i = phi i64 [ 0, %start ], [ %next, %read ]
  %full = icmp eq i64 %i, %most
  br i1 %full, label %done, label %read
read:
  %at = getelementptr i8, ptr %s, i64 %i
  %c = load i8, ptr %at
  %next = add i64 %i, 1
  %ends = icmp eq i8 %c, 0
  br i1 %ends, label %done, label %test
done:
  ret i64 %i
}

define i64 @strlen(ptr %s) {
  %n = call i64 @strnlen(ptr %s, i64 -1)
  ret i64 %n
}

define i64 @wcslen.i16(ptr %s) {
start:
  br label %read
read:
  %i = phi i64 [ 0, %start ], [ %next, %read ]
  %at = getelementptr i16, ptr %s, i64 %i
  %c = load i16, ptr %at, align 2
  %next = add i64 %i, 1
  %ends = icmp eq i16 %c, 0
  br i1 %ends, label %done, label %read
done:
  ret i64 %i
}

define i64 @wcslen.i32(ptr %s) {
start:
  br label %read
read:
  %i = phi i64 [ 0, %start ], [ %next, %read ]
  %at = getelementptr i32, ptr %s, i64 %i
  %c = load i32, ptr %at, align 4
  %next = add i64 %i, 1
  %ends = icmp eq i32 %c, 0
  br i1 %ends, label %done, label %read
done:
  ret i64 %i
}

; Comparisons

define { i8, i8 } @bytes_at(ptr %a, ptr %b, i64 %i) {
  %in.a = getelementptr i8, ptr %a, i64 %i
  %in.b = getelementptr i8, ptr %b, i64 %i
  call void @llref.model.suggest(ptr %in.a, ptr %in.b)
  %x = load i8, ptr %in.a
  call void @llref.model.suggest(ptr %in.b, ptr %in.a)
  %y = load i8, ptr %in.b
  %first = insertvalue { i8, i8 } poison, i8 %x, 0
  %both = insertvalue { i8, i8 } %first, i8 %y, 1
  ret { i8, i8 } %both
}

define i32 @strncmp(ptr %a, ptr %b, i64 %n) {
start:
  br label %test
test:
  %i = phi i64 [ 0, %start ], [ %next, %read ]
  %full = icmp eq i64 %i, %n
  br i1 %full, label %done, label %read
read:
  %both = call { i8, i8 } @bytes_at(ptr %a, ptr %b, i64 %i)
  %x = extractvalue { i8, i8 } %both, 0
  %y = extractvalue { i8, i8 } %both, 1
  %order = call i32 @llvm.ucmp.i32.i8(i8 %x, i8 %y)
  %next = add i64 %i, 1
  %differs = icmp ne i8 %x, %y
  %ends = icmp eq i8 %x, 0
  %stops = or i1 %differs, %ends
  br i1 %stops, label %done, label %test
done:
  %result = phi i32 [ 0, %test ], [ %order, %read ]
  ret i32 %result
}

define i32 @strcmp(ptr %a, ptr %b) {
  %order = call i32 @strncmp(ptr %a, ptr %b, i64 -1)
  ret i32 %order
}

; LLVM turns memcmp into wide loads, and a chain of narrow loads into memcmp. So the source needs
; all the bytes to be defined, and the target only those up to the first difference.
define i32 @memcmp(ptr %a, ptr %b, i64 %n) {
start:
  call void @llref.model.readable(ptr %a, i64 %n)
  call void @llref.model.readable(ptr %b, i64 %n)
  br label %test
test:
  %i = phi i64 [ 0, %start ], [ %next, %read ]
  %so.far = phi i32 [ 0, %start ], [ %result, %read ]
  %full = icmp eq i64 %i, %n
  br i1 %full, label %done, label %read
read:
  %both = call { i8, i8 } @bytes_at(ptr %a, ptr %b, i64 %i)
  %x = extractvalue { i8, i8 } %both, 0
  %y = extractvalue { i8, i8 } %both, 1
  call void @llref.model.known(i8 %x)
  call void @llref.model.known(i8 %y)
  %order = call i32 @llvm.ucmp.i32.i8(i8 %x, i8 %y)
  %is.open = icmp eq i32 %so.far, 0
  %result = select i1 %is.open, i32 %order, i32 %so.far
  %next = add i64 %i, 1
  br label %test
done:
  call void @llref.model.decided(i32 %so.far)
  ret i32 %so.far
}

define i32 @bcmp(ptr %a, ptr %b, i64 %n) {
  %order = call i32 @memcmp(ptr %a, ptr %b, i64 %n)
  %differs = and i32 %order, 1
  ret i32 %differs
}

; Searches

define ptr @memchr(ptr %s, i32 %c, i64 %n) {
start:
  %wanted = trunc i32 %c to i8
  br label %test
test:
  %i = phi i64 [ 0, %start ], [ %next, %read ]
  %full = icmp eq i64 %i, %n
  br i1 %full, label %done, label %read
read:
  %at = getelementptr i8, ptr %s, i64 %i
  %x = load i8, ptr %at
  %next = add i64 %i, 1
  %is.found = icmp eq i8 %x, %wanted
  br i1 %is.found, label %done, label %test
done:
  %found = phi ptr [ null, %test ], [ %at, %read ]
  ret ptr %found
}

define ptr @memrchr(ptr %s, i32 %c, i64 %n) {
start:
  call void @llref.model.readable(ptr %s, i64 %n)
  %wanted = trunc i32 %c to i8
  br label %test
test:
  %left = phi i64 [ %n, %start ], [ %i, %read ]
  %none = icmp eq i64 %left, 0
  br i1 %none, label %done, label %read
read:
  %i = sub i64 %left, 1
  %at = getelementptr i8, ptr %s, i64 %i
  %x = load i8, ptr %at
  %is.found = icmp eq i8 %x, %wanted
  br i1 %is.found, label %done, label %test
done:
  %found = phi ptr [ null, %test ], [ %at, %read ]
  ret ptr %found
}

define i64 @string_size(ptr %s) {
  %n = call i64 @strnlen(ptr %s, i64 -1)
  %size = add i64 %n, 1
  ret i64 %size
}

define ptr @strchr(ptr %s, i32 %c) {
  %size = call i64 @string_size(ptr %s)
  %found = call ptr @memchr(ptr %s, i32 %c, i64 %size)
  ret ptr %found
}

define ptr @strrchr(ptr %s, i32 %c) {
  %size = call i64 @string_size(ptr %s)
  %found = call ptr @memrchr(ptr %s, i32 %c, i64 %size)
  ret ptr %found
}

define ptr @strstr(ptr %s, ptr %part) {
start:
  %n = call i64 @strlen(ptr %part)
  br label %compare
compare:
  %at = phi ptr [ %s, %start ], [ %next, %advance ]
  %order = call i32 @strncmp(ptr %at, ptr %part, i64 %n)
  %is.found = icmp eq i32 %order, 0
  br i1 %is.found, label %done, label %advance
advance:
  %x = load i8, ptr %at
  %next = getelementptr i8, ptr %at, i64 1
  %ends = icmp eq i8 %x, 0
  br i1 %ends, label %done, label %compare
done:
  %found = phi ptr [ %at, %compare ], [ null, %advance ]
  %whole = call i64 @strlen(ptr %s)
  ret ptr %found
}

; Counts the leading characters that are all in the set, or all outside it.
define i64 @span(ptr %s, ptr %set, i1 %inside) {
start:
  %members = call i64 @strlen(ptr %set)
  %n = call i64 @strlen(ptr %s)
  br label %test
test:
  %i = phi i64 [ 0, %start ], [ %next, %read ]
  %full = icmp eq i64 %i, %n
  br i1 %full, label %done, label %read
read:
  %at = getelementptr i8, ptr %s, i64 %i
  %x = load i8, ptr %at
  %c = zext i8 %x to i32
  %found = call ptr @memchr(ptr %set, i32 %c, i64 %members)
  %is.member = icmp ne ptr %found, null
  %next = add i64 %i, 1
  %goes.on = icmp eq i1 %is.member, %inside
  br i1 %goes.on, label %test, label %done
done:
  ret i64 %i
}

define i64 @strspn(ptr %s, ptr %set) {
  %n = call i64 @span(ptr %s, ptr %set, i1 true)
  ret i64 %n
}

define i64 @strcspn(ptr %s, ptr %set) {
  %n = call i64 @span(ptr %s, ptr %set, i1 false)
  ret i64 %n
}

define ptr @strpbrk(ptr %s, ptr %set) {
  %n = call i64 @span(ptr %s, ptr %set, i1 false)
  %at = getelementptr i8, ptr %s, i64 %n
  %x = load i8, ptr %at
  %ends = icmp eq i8 %x, 0
  %found = select i1 %ends, ptr null, ptr %at
  ret ptr %found
}

; Copies

define ptr @memcpy(ptr %to, ptr %from, i64 %n) {
  call void @llvm.memcpy.p0.p0.i64(ptr %to, ptr %from, i64 %n, i1 false)
  ret ptr %to
}

define ptr @mempcpy(ptr %to, ptr %from, i64 %n) {
  call void @llvm.memcpy.p0.p0.i64(ptr %to, ptr %from, i64 %n, i1 false)
  %end = getelementptr i8, ptr %to, i64 %n
  ret ptr %end
}

define ptr @memmove(ptr %to, ptr %from, i64 %n) {
  call void @llvm.memmove.p0.p0.i64(ptr %to, ptr %from, i64 %n, i1 false)
  ret ptr %to
}

define void @bcopy(ptr %from, ptr %to, i64 %n) {
  call void @llvm.memmove.p0.p0.i64(ptr %to, ptr %from, i64 %n, i1 false)
  ret void
}

define ptr @memset(ptr %to, i32 %c, i64 %n) {
  %byte = trunc i32 %c to i8
  call void @llvm.memset.p0.i64(ptr %to, i8 %byte, i64 %n, i1 false)
  ret ptr %to
}

define void @bzero(ptr %to, i64 %n) {
  call void @llvm.memset.p0.i64(ptr %to, i8 0, i64 %n, i1 false)
  ret void
}

define void @memset_pattern16(ptr %to, ptr %pattern, i64 %n) {
start:
  call void @llref.model.readable(ptr %to, i64 %n)
  br label %copy
copy:
  %i = phi i64 [ 0, %start ], [ %next, %copy ]
  %left = sub i64 %n, %i
  %part = call i64 @llvm.umin.i64(i64 %left, i64 16)
  %at = getelementptr i8, ptr %to, i64 %i
  call void @llvm.memcpy.p0.p0.i64(ptr %at, ptr %pattern, i64 %part, i1 false)
  %next = add i64 %i, %part
  %full = icmp eq i64 %next, %n
  br i1 %full, label %done, label %copy
done:
  ret void
}

define ptr @memccpy(ptr %to, ptr %from, i32 %c, i64 %n) {
start:
  %wanted = trunc i32 %c to i8
  br label %test
test:
  %i = phi i64 [ 0, %start ], [ %next, %read ]
  %full = icmp eq i64 %i, %n
  br i1 %full, label %done, label %read
read:
  %at = getelementptr i8, ptr %from, i64 %i
  %x = load i8, ptr %at
  %next = add i64 %i, 1
  %is.found = icmp eq i8 %x, %wanted
  br i1 %is.found, label %done, label %test
done:
  %count = phi i64 [ %n, %test ], [ %next, %read ]
  %has.found = phi i1 [ false, %test ], [ true, %read ]
  %end = call ptr @copy_apart(ptr %to, ptr %from, i64 %count)
  %result = select i1 %has.found, ptr %end, ptr null
  ret ptr %result
}

; Unlike llvm.memcpy, this does not allow the two ranges to be the same. It gives the end.
define ptr @copy_apart(ptr %to, ptr %from, i64 %n) {
  %differ = icmp ne ptr %to, %from
  %is.empty = icmp eq i64 %n, 0
  %is.allowed = select i1 %is.empty, i1 true, i1 %differ
  call void @llvm.assume(i1 %is.allowed)
  %end = call ptr @mempcpy(ptr %to, ptr %from, i64 %n)
  ret ptr %end
}

define ptr @stpcpy(ptr %to, ptr %from) {
  %size = call i64 @string_size(ptr %from)
  %end = call ptr @copy_apart(ptr %to, ptr %from, i64 %size)
  %last = getelementptr i8, ptr %end, i64 -1
  ret ptr %last
}

define ptr @strcpy(ptr %to, ptr %from) {
  call ptr @stpcpy(ptr %to, ptr %from)
  ret ptr %to
}

define ptr @stpncpy(ptr noalias %to, ptr %from, i64 %n) {
  %length = call i64 @strnlen(ptr %from, i64 %n)
  %end = call ptr @mempcpy(ptr %to, ptr %from, i64 %length)
  %rest = sub i64 %n, %length
  call void @bzero(ptr %end, i64 %rest)
  ret ptr %end
}

define ptr @strncpy(ptr %to, ptr %from, i64 %n) {
  call ptr @stpncpy(ptr %to, ptr %from, i64 %n)
  ret ptr %to
}

; Copies at most this many characters, and ends them with a zero.
define void @copy_ended(ptr noalias %to, ptr %from, i64 %most) {
  %length = call i64 @strnlen(ptr %from, i64 %most)
  %end = call ptr @mempcpy(ptr %to, ptr %from, i64 %length)
  store i8 0, ptr %end
  ret void
}

define ptr @strncat(ptr noalias %to, ptr %from, i64 %n) {
  %length = call i64 @strlen(ptr %to)
  %end = getelementptr i8, ptr %to, i64 %length
  call void @copy_ended(ptr %end, ptr %from, i64 %n)
  ret ptr %to
}

define ptr @strcat(ptr %to, ptr %from) {
  call ptr @strncat(ptr %to, ptr %from, i64 -1)
  ret ptr %to
}

define i64 @strlcpy(ptr noalias %to, ptr %from, i64 %size) {
start:
  %length = call i64 @strlen(ptr %from)
  %is.empty = icmp eq i64 %size, 0
  br i1 %is.empty, label %done, label %copy
copy:
  %most = sub i64 %size, 1
  call void @copy_ended(ptr %to, ptr %from, i64 %most)
  br label %done
done:
  ret i64 %length
}

define i64 @strlcat(ptr %to, ptr %from, i64 %size) {
  %length = call i64 @strnlen(ptr %to, i64 %size)
  %end = getelementptr i8, ptr %to, i64 %length
  %room = sub i64 %size, %length
  %added = call i64 @strlcpy(ptr %end, ptr %from, i64 %room)
  %total = add i64 %length, %added
  ret i64 %total
}

define ptr @strndup(ptr %s, i64 %most) {
start:
  %length = call i64 @strnlen(ptr %s, i64 %most)
  %size = add i64 %length, 1
  %new = call ptr @malloc(i64 %size)
  %has.failed = icmp eq ptr %new, null
  br i1 %has.failed, label %done, label %copy
copy:
  call void @copy_ended(ptr %new, ptr %s, i64 %length)
  br label %done
done:
  ret ptr %new
}

define ptr @strdup(ptr %s) {
  %new = call ptr @strndup(ptr %s, i64 -1)
  ret ptr %new
}

; The error for a lack of memory, ENOMEM, is 12.
define i32 @posix_memalign(ptr %out, i64 %alignment, i64 %size) {
start:
  %new = call ptr @aligned_alloc(i64 %alignment, i64 %size)
  %has.failed = icmp eq ptr %new, null
  br i1 %has.failed, label %done, label %tell
tell:
  call void @llref.model.aligned(ptr %out)
  store ptr %new, ptr %out, align 1
  br label %done
done:
  %error = phi i32 [ 12, %start ], [ 0, %tell ]
  ret i32 %error
}

; Fortified forms whose check is not simply on a length argument

define i64 @__strlen_chk(ptr %s, i64 %room) {
  %size = call i64 @string_size(ptr %s)
  call void @llref.model.fortify(i64 %size, i64 %room)
  %length = sub i64 %size, 1
  ret i64 %length
}

define ptr @__stpcpy_chk(ptr %to, ptr %from, i64 %room) {
  %differ = icmp ne ptr %to, %from
  call void @llvm.assume(i1 %differ)
  call i64 @__strlen_chk(ptr %from, i64 %room)
  %last = call ptr @stpcpy(ptr %to, ptr %from)
  ret ptr %last
}

define ptr @__strcpy_chk(ptr %to, ptr %from, i64 %room) {
  call ptr @__stpcpy_chk(ptr %to, ptr %from, i64 %room)
  ret ptr %to
}

define ptr @__strncat_chk(ptr %to, ptr %from, i64 %n, i64 %room) {
  %before = call i64 @string_size(ptr %to)
  %added = call i64 @strnlen(ptr %from, i64 %n)
  %size = add i64 %before, %added
  call void @llref.model.fortify(i64 %size, i64 %room)
  call ptr @strncat(ptr %to, ptr %from, i64 %n)
  ret ptr %to
}

define ptr @__strcat_chk(ptr %to, ptr %from, i64 %room) {
  call ptr @__strncat_chk(ptr %to, ptr %from, i64 -1, i64 %room)
  ret ptr %to
}

define i32 @__sprintf_chk(ptr %to, i32 %flag, i64 %room, ptr %format, ptr %slots, i64 %count) {
  %length = call i64 @format(ptr null, i64 0, ptr %format, ptr %slots, i64 %count)
  %size = add i64 %length, 1
  call void @llref.model.fortify(i64 %size, i64 %room)
  %result = call i32 @sprintf(ptr %to, ptr %format, ptr %slots, i64 %count)
  ret i32 %result
}

define i32 @__snprintf_chk(ptr %to, i64 %size, i32 %flag, i64 %room, ptr %format, ptr %slots, i64 %count) {
  call void @llref.model.fortify(i64 %size, i64 %room)
  %result = call i32 @snprintf(ptr %to, i64 %size, ptr %format, ptr %slots, i64 %count)
  ret i32 %result
}

; Integers and characters

define i32 @abs.i32(i32 %x) {
  %result = call i32 @llvm.abs.i32(i32 %x, i1 true)
  ret i32 %result
}

define i64 @abs.i64(i64 %x) {
  %result = call i64 @llvm.abs.i64(i64 %x, i1 true)
  ret i64 %result
}

define i64 @ffs(i64 %x) {
  %zeros = call i64 @llvm.cttz.i64(i64 %x, i1 false)
  %position = add i64 %zeros, 1
  %is.zero = icmp eq i64 %x, 0
  %result = select i1 %is.zero, i64 0, i64 %position
  ret i64 %result
}

define i64 @fls(i64 %x) {
  %zeros = call i64 @llvm.ctlz.i64(i64 %x, i1 false)
  %result = sub i64 64, %zeros
  ret i64 %result
}

define i32 @isdigit(i32 %c) {
  %value = sub i32 %c, 48
  %is.digit = icmp ult i32 %value, 10
  %result = zext i1 %is.digit to i32
  ret i32 %result
}

define i32 @isascii(i32 %c) {
  %is.ascii = icmp ult i32 %c, 128
  %result = zext i1 %is.ascii to i32
  ret i32 %result
}

define i32 @toascii(i32 %c) {
  %result = and i32 %c, 127
  ret i32 %result
}

; Gives the value of a digit or letter, and 99 for any other character.
define i64 @digit_at(ptr %at) {
  %byte = load i8, ptr %at
  %c = zext i8 %byte to i64
  %digit = sub i64 %c, 48
  %is.digit = icmp ult i64 %digit, 10
  %lower = or i64 %c, 32
  %index = sub i64 %lower, 97
  %is.letter = icmp ult i64 %index, 26
  %letter = add i64 %index, 10
  %other = select i1 %is.letter, i64 %letter, i64 99
  %value = select i1 %is.digit, i64 %digit, i64 %other
  ret i64 %value
}

; Reads a number as strtol does. It gives the magnitude, saturated at 2**64, with its sign.
define i128 @parse(ptr %s, ptr %end, i32 %given) {
start:
  %asked = sext i32 %given to i64
  br label %skip
skip:
  %at = phi ptr [ %s, %start ], [ %after, %skip ]
  %c = load i8, ptr %at
  %after = getelementptr i8, ptr %at, i64 1
  %control = sub i8 %c, 9
  %is.control = icmp ult i8 %control, 5
  %is.blank = icmp eq i8 %c, 32
  %is.space = or i1 %is.control, %is.blank
  br i1 %is.space, label %skip, label %sign
sign:
  %is.negative = icmp eq i8 %c, 45
  %is.positive = icmp eq i8 %c, 43
  %has.sign = or i1 %is.negative, %is.positive
  %first = select i1 %has.sign, ptr %after, ptr %at
  %lead = call i64 @digit_at(ptr %first)
  %is.open = icmp eq i64 %asked, 0
  %is.zero = icmp eq i64 %lead, 0
  %guess = select i1 %is.zero, i64 8, i64 10
  %plain = select i1 %is.open, i64 %guess, i64 %asked
  %is.hex = icmp eq i64 %asked, 16
  %allows.prefix = or i1 %is.open, %is.hex
  %may.have.prefix = and i1 %allows.prefix, %is.zero
  br i1 %may.have.prefix, label %letter, label %digits
letter:
  %second = getelementptr i8, ptr %first, i64 1
  %x = call i64 @digit_at(ptr %second)
  %is.x = icmp eq i64 %x, 33
  br i1 %is.x, label %prefix, label %digits
prefix:
  %third = getelementptr i8, ptr %first, i64 2
  %hex = call i64 @digit_at(ptr %third)
  %has.prefix = icmp ult i64 %hex, 16
  %hex.start = select i1 %has.prefix, ptr %third, ptr %first
  %hex.base = select i1 %has.prefix, i64 16, i64 %plain
  br label %digits
digits:
  %here = phi ptr [ %first, %sign ], [ %first, %letter ], [ %hex.start, %prefix ], [ %next, %add ]
  %base = phi i64 [ %plain, %sign ], [ %plain, %letter ], [ %hex.base, %prefix ], [ %base, %add ]
  %value = phi i128 [ 0, %sign ], [ 0, %letter ], [ 0, %prefix ], [ %capped, %add ]
  %stop = phi ptr [ %s, %sign ], [ %s, %letter ], [ %s, %prefix ], [ %next, %add ]
  %digit = call i64 @digit_at(ptr %here)
  %above.two = sub i64 %base, 2
  %is.base = icmp ult i64 %above.two, 35
  %is.digit = icmp ult i64 %digit, %base
  %goes.on = and i1 %is.base, %is.digit
  br i1 %goes.on, label %add, label %finish
add:
  %wide.base = zext i64 %base to i128
  %wide.digit = zext i64 %digit to i128
  %scaled = mul i128 %value, %wide.base
  %sum = add i128 %scaled, %wide.digit
  %capped = call i128 @llvm.umin.i128(i128 %sum, i128 18446744073709551616)
  %next = getelementptr i8, ptr %here, i64 1
  br label %digits
finish:
  %has.end = icmp ne ptr %end, null
  br i1 %has.end, label %tell, label %done
tell:
  call void @llref.model.aligned(ptr %end)
  store ptr %stop, ptr %end, align 1
  br label %done
done:
  %negated = sub i128 0, %value
  %result = select i1 %is.negative, i128 %negated, i128 %value
  ret i128 %result
}

define i64 @strtol(ptr %s, ptr %end, i32 %base) {
  %value = call i128 @parse(ptr %s, ptr %end, i32 %base)
  %low = call i128 @llvm.smin.i128(i128 %value, i128 9223372036854775807)
  %within = call i128 @llvm.smax.i128(i128 %low, i128 -9223372036854775808)
  %result = trunc i128 %within to i64
  ret i64 %result
}

define i64 @strtoul(ptr %s, ptr %end, i32 %base) {
  %value = call i128 @parse(ptr %s, ptr %end, i32 %base)
  %magnitude = call i128 @llvm.abs.i128(i128 %value, i1 false)
  %overflows = icmp eq i128 %magnitude, 18446744073709551616
  %low = trunc i128 %value to i64
  %result = select i1 %overflows, i64 -1, i64 %low
  ret i64 %result
}

; This is exact where the string starts with a whole number or with no number at all.
define double @strtod(ptr %s, ptr %end) {
start:
  %stop.at = alloca [1 x ptr], align 8
  %value = call i128 @parse(ptr %s, ptr %stop.at, i32 10)
  %stop = load ptr, ptr %stop.at, align 1
  %c = load i8, ptr %stop
  %digit = call i64 @digit_at(ptr %stop)
  %is.letter = icmp ne i64 %digit, 99
  %is.point = icmp eq i8 %c, 46
  %goes.on = or i1 %is.letter, %is.point
  %first = load i8, ptr %s
  %control = sub i8 %first, 9
  %is.control = icmp ult i8 %control, 5
  %mark = sub i8 %first, 32
  %is.mark = icmp ult i8 %mark, 14
  %may.have.sign = or i1 %is.control, %is.mark
  %is.zero = icmp eq i128 %value, 0
  %is.unsure = and i1 %is.zero, %may.have.sign
  %magnitude = call i128 @llvm.abs.i128(i128 %value, i1 false)
  %is.large = icmp ugt i128 %magnitude, 9223372036854775807
  %is.odd = or i1 %is.unsure, %is.large
  %is.inexact = or i1 %goes.on, %is.odd
  %is.exact = xor i1 %is.inexact, true
  call void @llref.model.exact(i1 %is.exact)
  %narrow = trunc i128 %value to i64
  %result = sitofp i64 %narrow to double
  %has.end = icmp ne ptr %end, null
  br i1 %has.end, label %tell, label %done
tell:
  call void @llref.model.aligned(ptr %end)
  store ptr %stop, ptr %end, align 1
  br label %done
done:
  ret double %result
}

define i64 @atoi(ptr %s) {
  %result = call i64 @strtol(ptr %s, ptr null, i32 10)
  ret i64 %result
}

; Output. A sink is a stream if its room is -1, and otherwise a buffer with that much room.
; Each helper takes the number of bytes so far, and gives the new number.

define i64 @put(ptr %sink, i64 %room, i64 %n, i8 %c) {
start:
  %next = add i64 %n, 1
  %is.stream = icmp eq i64 %room, -1
  br i1 %is.stream, label %stream, label %buffer
stream:
  call void @llref.model.output(ptr %sink, i8 %c)
  ret i64 %next
buffer:
  %fits = icmp ult i64 %n, %room
  br i1 %fits, label %store, label %done
store:
  %at = getelementptr i8, ptr %sink, i64 %n
  store i8 %c, ptr %at
  br label %done
done:
  ret i64 %next
}

define i64 @put_bytes(ptr %sink, i64 %room, i64 %before, ptr %bytes, i64 %count) {
start:
  call void @llref.model.readable(ptr %bytes, i64 %count)
  br label %test
test:
  %i = phi i64 [ 0, %start ], [ %next, %read ]
  %n = add i64 %before, %i
  %full = icmp eq i64 %i, %count
  br i1 %full, label %done, label %read
read:
  %at = getelementptr i8, ptr %bytes, i64 %i
  %c = load i8, ptr %at
  call void @llref.model.known(i8 %c)
  call i64 @put(ptr %sink, i64 %room, i64 %n, i8 %c)
  %next = add i64 %i, 1
  br label %test
done:
  ret i64 %n
}

define i64 @put_string(ptr %sink, i64 %room, i64 %before, ptr %s) {
  %length = call i64 @strlen(ptr %s)
  %n = call i64 @put_bytes(ptr %sink, i64 %room, i64 %before, ptr %s, i64 %length)
  ret i64 %n
}

define i64 @put_decimal(ptr %sink, i64 %room, i64 %before, i64 %value) {
start:
  br label %measure
measure:
  %highest = phi i64 [ 1, %start ], [ %higher, %measure ]
  %higher = mul i64 %highest, 10
  %lead = udiv i64 %value, %highest
  %has.more = icmp uge i64 %lead, 10
  br i1 %has.more, label %measure, label %write
write:
  %unit = phi i64 [ %highest, %measure ], [ %lower, %write ]
  %n = phi i64 [ %before, %measure ], [ %next, %write ]
  %shifted = udiv i64 %value, %unit
  %digit = urem i64 %shifted, 10
  %narrow = trunc i64 %digit to i8
  %c = add i8 %narrow, 48
  %next = call i64 @put(ptr %sink, i64 %room, i64 %n, i8 %c)
  %lower = udiv i64 %unit, 10
  %is.last = icmp eq i64 %lower, 0
  br i1 %is.last, label %done, label %write
done:
  ret i64 %next
}

; Writes four letters that depend on every bit of a value.
define i64 @put_digest(ptr %sink, i64 %room, i64 %before, i64 %value) {
start:
  %high = lshr i64 %value, 32
  %folded = xor i64 %value, %high
  %mixed = mul i64 %folded, -7046029254386353131
  br label %write
write:
  %i = phi i64 [ 0, %start ], [ %next, %write ]
  %bits = phi i64 [ %mixed, %start ], [ %rest, %write ]
  %n = add i64 %before, %i
  %top = lshr i64 %bits, 58
  %narrow = trunc i64 %top to i8
  %c = add i8 %narrow, 48
  %after = call i64 @put(ptr %sink, i64 %room, i64 %n, i8 %c)
  %rest = shl i64 %bits, 6
  %next = add i64 %i, 1
  %full = icmp eq i64 %next, 4
  br i1 %full, label %done, label %write
done:
  ret i64 %after
}

define ptr @slot(ptr %slots, i64 %count, i64 %index) {
  %is.given = icmp ult i64 %index, %count
  call void @llvm.assume(i1 %is.given)
  %at = getelementptr i64, ptr %slots, i64 %index
  ret ptr %at
}

; Plain %%, %c, %s, %d, %i and %u are exact. LLVM evaluates no other conversion, so each of those
; writes a digest of its spelling and its arguments, which is enough to tell calls apart.
define i64 @format(ptr %sink, i64 %room, ptr %format, ptr %slots, i64 %count) {
start:
  br label %read
read:
  %at = phi ptr [ %format, %start ], [ %after, %plain ], [ %rest, %percent ], [ %rest, %converted ]
  %n = phi i64 [ 0, %start ], [ %n.plain, %plain ], [ %n.percent, %percent ], [ %n.new, %converted ]
  %used = phi i64 [ 0, %start ], [ %used, %plain ], [ %index, %percent ], [ %following, %converted ]
  %c = load i8, ptr %at
  %after = getelementptr i8, ptr %at, i64 1
  switch i8 %c, label %plain [ i8 0, label %done
                               i8 37, label %directive ]
plain:
  %n.plain = call i64 @put(ptr %sink, i64 %room, i64 %n, i8 %c)
  br label %read
directive:
  %here = phi ptr [ %after, %read ], [ %rest, %modifier ], [ %rest, %star ]
  %spelling = phi i64 [ 0, %read ], [ %spelled, %modifier ], [ %starred, %star ]
  %index = phi i64 [ %used, %read ], [ %index, %modifier ], [ %following, %star ]
  %letter = load i8, ptr %here
  %rest = getelementptr i8, ptr %here, i64 1
  %following = add i64 %index, 1
  %code = zext i8 %letter to i64
  %scaled = mul i64 %spelling, 257
  %spelled = add i64 %scaled, %code
  %is.exact = icmp eq i64 %spelling, 0
  switch i8 %letter, label %other [ i8 0, label %invalid
                                    i8 110, label %invalid
                                    i8 37, label %percent
                                    i8 42, label %star
                                    i8 104, label %modifier
                                    i8 106, label %modifier
                                    i8 108, label %modifier
                                    i8 116, label %modifier
                                    i8 122, label %modifier
                                    i8 76, label %modifier ]
other:
  %is.letter = icmp uge i8 %letter, 65
  br i1 %is.letter, label %conversion, label %modifier
modifier:
  br label %directive
star:
  %width.at = call ptr @slot(ptr %slots, i64 %count, i64 %index)
  %width = load i64, ptr %width.at, align 1
  %starred = add i64 %spelled, %width
  br label %directive
percent:
  %n.percent = call i64 @put(ptr %sink, i64 %room, i64 %n, i8 37)
  br label %read
conversion:
  %argument = call ptr @slot(ptr %slots, i64 %count, i64 %index)
  switch i8 %letter, label %number [ i8 115, label %string
                                     i8 112, label %pointer ]
string:
  %s = load ptr, ptr %argument, align 1
  %n.string = call i64 @put_string(ptr %sink, i64 %room, i64 %n, ptr %s)
  br i1 %is.exact, label %converted, label %digest
pointer:
  %p = load ptr, ptr %argument, align 1
  %address = ptrtoint ptr %p to i64
  br label %digest
number:
  %value = load i64, ptr %argument, align 1
  %int = trunc i64 %value to i32
  switch i64 %spelled, label %digest [ i64 99, label %character
                                       i64 100, label %signed
                                       i64 105, label %signed
                                       i64 117, label %unsigned ]
character:
  %byte = trunc i64 %value to i8
  %n.character = call i64 @put(ptr %sink, i64 %room, i64 %n, i8 %byte)
  br label %converted
signed:
  %is.negative = icmp slt i32 %int, 0
  br i1 %is.negative, label %minus, label %unsigned
minus:
  %n.minus = call i64 @put(ptr %sink, i64 %room, i64 %n, i8 45)
  %negated = sub i32 0, %int
  br label %unsigned
unsigned:
  %magnitude = phi i32 [ %int, %number ], [ %int, %signed ], [ %negated, %minus ]
  %n.sign = phi i64 [ %n, %number ], [ %n, %signed ], [ %n.minus, %minus ]
  %wide = zext i32 %magnitude to i64
  %n.decimal = call i64 @put_decimal(ptr %sink, i64 %room, i64 %n.sign, i64 %wide)
  br label %converted
digest:
  %bits = phi i64 [ 0, %string ], [ %address, %pointer ], [ %value, %number ]
  %n.before = phi i64 [ %n.string, %string ], [ %n, %pointer ], [ %n, %number ]
  %salt = mul i64 %spelled, 1000003
  %salted = add i64 %bits, %salt
  %n.digest = call i64 @put_digest(ptr %sink, i64 %room, i64 %n.before, i64 %salted)
  br label %converted
converted:
  %n.new = phi i64 [ %n.string, %string ], [ %n.character, %character ], [ %n.decimal, %unsigned ], [ %n.digest, %digest ]
  br label %read
invalid:
  unreachable
done:
  ret i64 %n
}

define i32 @snprintf(ptr noalias %to, i64 %size, ptr %format, ptr %slots, i64 %count) {
start:
  %room = call i64 @llvm.usub.sat.i64(i64 %size, i64 1)
  %n = call i64 @format(ptr %to, i64 %room, ptr %format, ptr %slots, i64 %count)
  %result = trunc i64 %n to i32
  %is.empty = icmp eq i64 %size, 0
  br i1 %is.empty, label %done, label %end
end:
  %length = call i64 @llvm.umin.i64(i64 %n, i64 %room)
  %last = getelementptr i8, ptr %to, i64 %length
  store i8 0, ptr %last
  br label %done
done:
  ret i32 %result
}

define i32 @sprintf(ptr %to, ptr %format, ptr %slots, i64 %count) {
  %result = call i32 @snprintf(ptr %to, i64 -1, ptr %format, ptr %slots, i64 %count)
  ret i32 %result
}

define i64 @fprintf(ptr %stream, ptr %format, ptr %slots, i64 %count) {
  %n = call i64 @format(ptr %stream, i64 -1, ptr %format, ptr %slots, i64 %count)
  ret i64 %n
}

define i64 @printf(ptr %format, ptr %slots, i64 %count) {
  %n = call i64 @format(ptr null, i64 -1, ptr %format, ptr %slots, i64 %count)
  ret i64 %n
}

define i32 @fputc(i32 %c, ptr %stream) {
  %byte = trunc i32 %c to i8
  call void @llref.model.output(ptr %stream, i8 %byte)
  %result = zext i8 %byte to i32
  ret i32 %result
}

define i32 @putchar(i32 %c) {
  %result = call i32 @fputc(i32 %c, ptr null)
  ret i32 %result
}

; C only says that these two give no negative number. Zero is unlike the result of any relative.
define i32 @fputs(ptr %s, ptr %stream) {
  call i64 @put_string(ptr %stream, i64 -1, i64 0, ptr %s)
  ret i32 0
}

define i32 @puts(ptr %s) {
  call i64 @put_string(ptr null, i64 -1, i64 0, ptr %s)
  call void @llref.model.output(ptr null, i8 10)
  ret i32 0
}

define i64 @fwrite(ptr %bytes, i64 %size, i64 %count, ptr %stream) {
  %total = mul nuw i64 %size, %count
  %n = call i64 @put_bytes(ptr %stream, i64 -1, i64 0, ptr %bytes, i64 %total)
  %is.empty = icmp eq i64 %n, 0
  %result = select i1 %is.empty, i64 0, i64 %count
  ret i64 %result
}
