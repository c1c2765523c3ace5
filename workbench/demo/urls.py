from django.urls import path

from workbench.demo import mailbox

urlpatterns = [path("mailbox/", mailbox.mailbox, name="mailbox")]
