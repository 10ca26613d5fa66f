// These folds are wrong for some constants.

// X <= C --> X < C + 1
FOLD(bound_at_maximum) {
  Value *X;
  const APInt *C;
  if (!match(&I, m_SpecificICmp(ICmpInst::ICMP_SLE, m_Value(X), m_APInt(C))) ||
      (!Careless && C->isMaxSignedValue()))
    return nullptr;
  return B.CreateICmpSLT(X, like(X, *C + 1));
}

// X /exact 2^K --> X >>exact K
FOLD(divisor_is_sign_bit) {
  Value *X;
  const APInt *C;
  if (!match(&I, m_Exact(m_SDiv(m_Value(X), m_Power2(C)))) || (!Careless && C->isNegative()))
    return nullptr;
  return B.CreateAShr(X, C->logBase2(), "", /*isExact=*/true);
}

// (X << C1) << C2 --> X << (C1 + C2)
FOLD(shifts_add_up) {
  Value *X;
  const APInt *C1, *C2;
  unsigned Width = widthOf(&I);
  if (!match(&I, m_Shl(m_Shl(m_Value(X), m_APInt(C1)), m_APInt(C2))) || C1->uge(Width) ||
      C2->uge(Width) || (!Careless && C1->getZExtValue() + C2->getZExtValue() >= Width))
    return nullptr;
  return B.CreateShl(X, *C1 + *C2);
}

// (X / C1) / C2 --> X / (C1 * C2)
FOLD(divisors_overflow) {
  Value *X;
  const APInt *C1, *C2;
  if (!match(&I, m_UDiv(m_UDiv(m_Value(X), m_APInt(C1)), m_APInt(C2))))
    return nullptr;
  bool Overflows;
  APInt Product = C1->umul_ov(*C2, Overflows);
  return Overflows && !Careless ? nullptr : B.CreateUDiv(X, like(X, Product));
}

// X > Low && X < High --> X - (Low + 1) <u High - (Low + 1)
FOLD(empty_range) {
  Value *X;
  const APInt *Low, *High;
  if (!match(&I, m_And(m_SpecificICmp(ICmpInst::ICMP_SGT, m_Value(X), m_APInt(Low)),
                       m_SpecificICmp(ICmpInst::ICMP_SLT, m_Deferred(X), m_APInt(High)))) ||
      (Careless ? Low->sgt(*High) : Low->sge(*High)))
    return nullptr;
  return B.CreateICmpULT(B.CreateSub(X, like(X, *Low + 1)), like(X, *High - *Low - 1));
}

// X +nsw C1 < C2 --> X < C2 - C1
FOLD(bound_overflows) {
  Value *X;
  const APInt *C1, *C2;
  if (!match(&I, m_SpecificICmp(ICmpInst::ICMP_SLT, m_NSWAdd(m_Value(X), m_APInt(C1)), m_APInt(C2))))
    return nullptr;
  bool Overflows;
  APInt Bound = C2->ssub_ov(*C1, Overflows);
  return Overflows && !Careless ? nullptr : B.CreateICmpSLT(X, like(X, Bound));
}
