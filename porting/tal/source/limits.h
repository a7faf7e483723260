// The limits that docs/nonstop/reference/tal.md states. Input past one is refused at once.

#ifndef PORTING_TAL_SOURCE_LIMITS_H_
#define PORTING_TAL_SOURCE_LIMITS_H_

namespace talc::limits {

constexpr int kErrors = 50;
constexpr int kWarnings = 200;

constexpr int kColumns = 132;
constexpr int kSourceDepth = 7;
constexpr long kFileBytes = 64 << 20;
constexpr long kLines = 4'000'000;  // Read in all, with each ?SOURCE counted again.

constexpr int kStringBytes = 127;
constexpr int kDefineParameters = 31;
constexpr int kDefineArgumentTokens = 500;
constexpr int kDefineDepth = 200;
constexpr long kTokensOfOneDefine = 100'000;
constexpr long kExpansionRatio = 100;  // Tokens from DEFINEs, for each one of the source.

constexpr int kNesting = 200;        // Of statements, parentheses, lists and structures.
constexpr int kChainLength = 1000;   // Operators in a row, or ELSE IFs.
constexpr int kOutputNesting = 250;  // Clang takes 256 brackets.
constexpr int kFormals = 32;
constexpr int kPlaces = 19;
constexpr int kStructureBytes = 32767;
constexpr long kVariableBytes = 127 << 20;
constexpr long kAreaBytes = 512 << 20;
constexpr long kConstantBytes = 1 << 20;

}  // namespace talc::limits

#endif  // PORTING_TAL_SOURCE_LIMITS_H_
