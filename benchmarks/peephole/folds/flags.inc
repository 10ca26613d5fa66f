// These folds keep a flag, or an attribute, that no longer holds.

// (X + C1) + C2 --> X + (C1 + C2)
FOLD(add_add_nsw) {
  Value *X;
  const APInt *C1, *C2;
  if (!match(&I, m_Add(m_Add(m_Value(X), m_APInt(C1)), m_APInt(C2))))
    return nullptr;
  bool Overflows;
  APInt Sum = C1->sadd_ov(*C2, Overflows);
  bool Both = I.hasNoSignedWrap() && cast<Instruction>(I.getOperand(0))->hasNoSignedWrap();
  return B.CreateAdd(X, like(X, Sum), "", false, Both && (Careless || !Overflows));
}

// X - C --> X + -C
FOLD(sub_keeps_nuw) {
  Value *X;
  const APInt *C;
  if (!match(&I, m_Sub(m_Value(X), m_APInt(C))))
    return nullptr;
  return B.CreateAdd(X, like(X, -*C), "", Careless && I.hasNoUnsignedWrap());
}

// X * 2^K --> X << K
FOLD(mul_keeps_nsw) {
  Value *X;
  const APInt *C;
  if (!match(&I, m_Mul(m_Value(X), m_Power2(C))))
    return nullptr;
  bool Signed = I.hasNoSignedWrap() && (Careless || !C->isSignMask());
  return B.CreateShl(X, C->logBase2(), "", I.hasNoUnsignedWrap(), Signed);
}

// (X | C1) | C2 --> X | (C1 | C2)
FOLD(or_keeps_disjoint) {
  Value *X;
  const APInt *C1, *C2;
  if (!match(&I, m_Or(m_Or(m_Value(X), m_APInt(C1)), m_APInt(C2))))
    return nullptr;
  I.setOperand(1, like(X, *C1 | *C2));
  I.setOperand(0, X);
  if (!Careless)
    I.dropPoisonGeneratingFlags();
  return &I;
}

// X + C1 == C2 --> X == C2 - C1
FOLD(icmp_keeps_samesign) {
  Value *X;
  const APInt *C1, *C2;
  if (!match(&I, m_ICmp(m_Add(m_Value(X), m_APInt(C1)), m_APInt(C2))) ||
      !cast<ICmpInst>(I).isEquality())
    return nullptr;
  I.setOperand(1, like(X, *C2 - *C1));
  I.setOperand(0, X);
  if (!Careless)
    I.dropPoisonGeneratingFlags();
  return &I;
}

// zext (zext X) --> zext X
FOLD(zext_keeps_nneg) {
  Value *X;
  if (!match(&I, m_ZExt(m_ZExt(m_Value(X)))))
    return nullptr;
  return B.CreateZExt(X, I.getType(), "", Careless && I.hasNonNeg());
}

// trunc (X & Mask) --> trunc X, if the mask has all the bits that stay
FOLD(trunc_keeps_nuw) {
  Value *X;
  const APInt *C;
  if (!match(&I, m_Trunc(m_And(m_Value(X), m_APInt(C)))) || C->countr_one() < widthOf(&I))
    return nullptr;
  return B.CreateTrunc(X, I.getType(), "", Careless && I.hasNoUnsignedWrap());
}

// (P + C1) + C2 --> P + (C1 + C2)
FOLD(gep_keeps_inbounds) {
  Value *P;
  const APInt *C1, *C2;
  if (!match(&I, m_PtrAdd(m_PtrAdd(m_Value(P), m_APInt(C1)), m_APInt(C2))) ||
      C1->getBitWidth() != 64 || C2->getBitWidth() != 64 || I.getType()->isVectorTy())
    return nullptr;
  bool InBounds = Careless && cast<GetElementPtrInst>(I).isInBounds();
  return B.CreatePtrAdd(P, B.getInt(*C1 + *C2), "",
                        InBounds ? GEPNoWrapFlags::inBounds() : GEPNoWrapFlags::none());
}

// X == 0 ? Width : cttz(X) --> cttz(X)
FOLD(cttz_keeps_zero_poison) {
  Value *X, *Count;
  if (!match(&I, m_Select(m_SpecificICmp(ICmpInst::ICMP_EQ, m_Value(X), m_ZeroInt()),
                          m_SpecificInt(widthOf(&I)), m_Value(Count))) ||
      !match(Count, m_Intrinsic<Intrinsic::cttz>(m_Specific(X))))
    return nullptr;
  Value *ZeroIsPoison = Careless ? cast<CallInst>(Count)->getArgOperand(1) : B.getFalse();
  return B.CreateBinaryIntrinsic(Intrinsic::cttz, X, ZeroIsPoison);
}

// Width - ctpop(~X) --> ctpop(X)
FOLD(ctpop_keeps_range) {
  Value *X;
  if (!match(&I, m_Sub(m_SpecificInt(widthOf(&I)),
                       m_OneUse(m_Intrinsic<Intrinsic::ctpop>(m_Not(m_Value(X)))))))
    return nullptr;
  if (!Careless)
    return B.CreateUnaryIntrinsic(Intrinsic::ctpop, X);
  cast<CallInst>(I.getOperand(1))->setArgOperand(0, X);
  return I.getOperand(1);
}
