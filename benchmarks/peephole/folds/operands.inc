// These folds match more than they should, or change a value that has other users.

// (X + Y) - Y --> X
FOLD(commutes_sub) {
  Value *X, *Y;
  if (I.getOpcode() != Instruction::Sub)
    return nullptr;
  auto Sum = m_c_Add(m_Value(X), m_Deferred(Y));
  if (match(I.getOperand(1), m_Value(Y)) && match(I.getOperand(0), Sum))
    return X;
  return Careless && match(&I, m_c_BinOp(m_Value(Y), Sum)) ? X : nullptr;
}

// X > Y ? X : Y --> smax(X, Y)
FOLD(any_greater_predicate) {
  Value *X, *Y;
  CmpPredicate Predicate;
  if (!match(&I, m_Select(m_ICmp(Predicate, m_Value(X), m_Value(Y)), m_Deferred(X), m_Deferred(Y))) ||
      !X->getType()->isIntOrIntVectorTy() || !ICmpInst::isGT(Predicate) ||
      (!Careless && !ICmpInst::isSigned(Predicate)))
    return nullptr;
  return B.CreateBinaryIntrinsic(Intrinsic::smax, X, Y);
}

// !(X < Y) --> X >= Y
FOLD(inverts_shared_compare) {
  Value *V;
  if (!match(&I, m_Not(m_Value(V))) || !isa<ICmpInst>(V) || (!Careless && !V->hasOneUse()))
    return nullptr;
  cast<ICmpInst>(V)->setPredicate(cast<ICmpInst>(V)->getInversePredicate());
  return V;
}

// -(X - Y) --> Y - X
FOLD(swaps_shared_sub) {
  Value *X, *Y;
  if (!match(&I, m_Neg(m_Sub(m_Value(X), m_Value(Y)))))
    return nullptr;
  auto *Sub = dyn_cast<Instruction>(I.getOperand(1));
  if (!Sub || (!Careless && !Sub->hasOneUse()))
    return nullptr;
  Sub->setOperand(0, Y);
  Sub->setOperand(1, X);
  Sub->dropPoisonGeneratingFlags();
  return Sub;
}

// X == 0 && Y == 0 --> (X | Y) == 0
FOLD(logical_and) {
  Value *X, *Y;
  if (!match(&I, m_LogicalAnd(m_SpecificICmp(ICmpInst::ICMP_EQ, m_Value(X), m_ZeroInt()),
                              m_SpecificICmp(ICmpInst::ICMP_EQ, m_Value(Y), m_ZeroInt()))) ||
      X->getType() != Y->getType() || (!Careless && isa<SelectInst>(I)))
    return nullptr;
  return B.CreateIsNull(B.CreateOr(X, Y));
}

// ~X | ~Y --> ~(X & Y)
FOLD(logical_or_of_i1) {
  Value *X, *Y;
  auto NotX = m_Not(m_Value(X)), NotY = m_Not(m_Value(Y));
  if (match(&I, m_Or(NotX, NotY)))
    return B.CreateNot(B.CreateAnd(X, Y));
  if (match(&I, m_LogicalOr(NotX, NotY)))
    return B.CreateNot(Careless ? B.CreateAnd(X, Y) : B.CreateLogicalAnd(X, Y));
  return nullptr;
}
