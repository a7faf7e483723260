/* The errors that SERVERCLASS_SEND_INFO_ gives after a Pathsend call has returned 233.
 * The calls themselves are in <cextdecs.h>. */

#ifndef PATHSEND_H_
#define PATHSEND_H_

#define FEScInvalidServerClassName 900
#define FEScInvalidPathmonName 901
#define FEScPathmonConnect 902
#define FEScPathmonMessage 903
#define FEScServerLinkConnect 904
#define FEScNoServerLinkAvailable 905
#define FEScNoSendEverCalled 906
#define FEScInvalidFlagsValue 909
#define FEScMissingParameter 910
#define FEScInvalidBufferLength 911
#define FEScParameterBoundsError 912
#define FEScServerClassFrozen 913
#define FEScUnknownServerClass 914
#define FEScPathmonShutDown 915
#define FEScServerCreationFailure 916
#define FEScServerClassTmfViolation 917
#define FEScSendOperationAborted 918
#define FEScInvalidTimeoutValue 919
#define FEScPFSUseError 920
#define FEScTooManyPathmons 921
#define FEScTooManyServerClasses 922
#define FEScTooManyServerLinks 923
#define FEScTooManySendRequests 924
#define FEScTooManyRequesters 925
#define FEScDialogInvalid 926
#define FEScTooManyDialogs 927
#define FEScOutstandingSend 928
#define FEScDialogAborted 929
#define FEScChangedTransid 930
#define FEScDialogEnded 931
#define FEScDialogOutstanding 933
#define FEScTransactionAborted 934
#define FEScLinkmonConnect 947

#endif /* PATHSEND_H_ */
