# First names, model-written. They tell a person's gender, and those of five letters or more serve as new names.
# None of the longer ones is also a common word. Any change here changes the prompts of `renamed`.
female: >-
  Abigail Ada Adriana Agnes Aisha Alice Amanda Amelia Amy Angela Anita Anna Annie Aria Ava Barbara Beatrice Bella
  Bernadette Bethany Betty Bianca Brenda Brianna Bridget Camila Carmen Caroline Catherine Cecilia Charlotte Chloe
  Christina Cindy Claire Clara Claudia Colleen Cynthia Daniela Danielle Deborah Denise Diana Donna Doris Dorothy Edith
  Eileen Elaine Eleanor Elena Eliza Elizabeth Ella Ellen Eloise Emily Emma Erika Esther Eva Evelyn Fatima Felicity
  Fiona Gabriella Georgina Gloria Greta Hannah Harriet Heidi Helen Imogen Ingrid Irene Isabella Isla Jacqueline Jane
  Janet Jennifer Jenny Jessica Joanna Josephine Judith Julia Julie Karen Kate Kathleen Kayla Laura Lauren Leah Lena
  Lily Linda Lisa Lorraine Louise Lucy Lydia Maria Margaret Marion Martha Mary Matilda Maureen Maya Megan Mei Melissa
  Mia Michelle Mila Miranda Miriam Molly Monica Nadia Nancy Naomi Natalie Natasha Nell Nicole Nina Nora Olivia Pamela
  Patricia Paula Penelope Phoebe Priya Rachel Rebecca Renata Rita Rosa Ruth Sabrina Sally Samantha Sandra Sara Sarah
  Sharon Sofia Sophia Sophie Stella Susan Sylvia Tabitha Teresa Tessa Tina Ursula Valerie Vanessa Veronica Victoria
  Wendy Yvonne Zara Zoe
male: >-
  Aaron Adam Adrian Aiden Alan Albert Alexander Alfred Andrew Anthony Antonio Arnold Arthur Ben Benjamin Bernard Bob
  Bradley Brandon Brian Bruce Caleb Calvin Carl Carlos Cedric Charles Christopher Colin Conrad Curtis Daniel David
  Dennis Derek Desmond Diego Dominic Douglas Duncan Edgar Edward Edwin Elias Elijah Eric Ethan Eugene Felix Fernando
  Finn Frederick Gabriel Gareth Gavin George Gerald Gilbert Gordon Graham Gregory Harold Harvey Hector Henry Howard
  Hugo Ibrahim Isaac Ivan Jack Jackson Jacob James Jason Javier Jeffrey Jeremy Joel John Jonathan Joseph Joshua Julian
  Justin Keith Kenneth Kevin Lawrence Leo Leonard Lewis Liam Lionel Lucas Luke Malcolm Marcus Mark Martin Matthew
  Maurice Max Michael Miguel Nathan Nicholas Nigel Noah Norman Oliver Omar Oscar Otto Owen Patrick Paul Pedro Peter
  Philip Rafael Ralph Raymond Richard Robert Roger Roland Ronald Rupert Russell Ryan Samuel Sebastian Simon Stanley
  Stephen Stuart Theodore Thomas Tim Timothy Tobias Tom Trevor Tyler Vernon Vincent Walter Warren Wesley William Xavier
either: >-
  Alex Alexis Ariel Avery Bailey Blair Cameron Casey Charlie Chris Dakota Darcy Emerson Finley Frankie Hayden Jamie
  Jessie Jordan Kendall Kerry Leslie Morgan Peyton Quinn Reese Riley Rowan Sam Sasha Shannon Sidney Skyler Taylor
