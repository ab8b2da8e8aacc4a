' Registers the function wizard's help. That fails until a workbook is visible, so it is retried on each activation.
Option Explicit

#If Mac Then
#Else
Private WithEvents excelApp As Application

Private Sub Workbook_Open()
    Set excelApp = Application
    TryRegisterFunctionHelp
End Sub

Private Sub excelApp_WorkbookActivate(ByVal Wb As Workbook)
    TryRegisterFunctionHelp
End Sub

Private Sub TryRegisterFunctionHelp()
    On Error Resume Next
    RegisterFunctionHelp
    If Err.Number = 0 Then Set excelApp = Nothing
    Application.ThisWorkbook.Saved = True
End Sub
#End If
